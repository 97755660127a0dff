// Pages that only some threads may touch, where the processor has protection keys. Elsewhere all of
// this does nothing.
#pragma once

#include <sys/mman.h>

#include <csignal>

#include "base/bytes.hpp"
#include "base/os.hpp"

namespace softdpu {

/// It lasts as long as the process.
class ProtectionKey {
public:
    /// While it lives, the calling thread may touch closed pages. A new thread inherits whatever
    /// rights its creator had at that moment, so ours never rely on that.
    class Rights {
    public:
        explicit Rights(const ProtectionKey& key) : key_(key.key_) {
            if (key_ < 0) return;
            before_ = pkey_get(key_);
            pkey_set(key_, 0);
        }
        Rights(const Rights&) = delete;
        Rights& operator=(const Rights&) = delete;
        ~Rights() {
            if (key_ >= 0) pkey_set(key_, static_cast<unsigned>(before_));
        }

    private:
        int key_;
        int before_ = 0;
    };

    explicit ProtectionKey(bool wanted) : key_(wanted ? pkey_alloc(0, PKEY_DISABLE_ACCESS) : -1) {}

    bool active() const { return key_ >= 0; }

    /// These take the whole pages that `range` touches.
    void close(Range range) const { assign(range, key_); }
    void open(Range range) const { assign(range, 0); }

    /// Whether a fault was an access to a closed page.
    bool caused(const siginfo_t& fault) const {
        return fault.si_signo == SIGSEGV && fault.si_code == SEGV_PKUERR &&
               static_cast<int>(fault.si_pkey) == key_;
    }

private:
    void assign(Range range, int key) const {
        if (!active()) return;
        const uint64_t begin = align_down(range.begin, page_size());
        pkey_mprotect(pointer_to(begin), align_up(range.end(), page_size()) - begin,
                      PROT_READ | PROT_WRITE, key);
    }

    int key_;
};

}  // namespace softdpu
