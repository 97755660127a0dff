#include "doca/dpa/protection.hpp"

#include <sys/mman.h>

#include "base/os.hpp"
#include "diag/switches.hpp"

namespace softdpu::doca::protection {
namespace {

int heap_key() {
    static const int key = diag::on(diag::strict_checks) ? pkey_alloc(0, PKEY_DISABLE_ACCESS) : -1;
    return key;
}

void assign_key(Range range, int key) {
    const uint64_t begin = align_down(range.begin, page_size());
    pkey_mprotect(pointer_to(begin), align_up(range.end(), page_size()) - begin,
                  PROT_READ | PROT_WRITE, key);
}

}  // namespace

bool active() {
    return heap_key() >= 0;
}

void close_to_host(Range range) {
    if (active()) assign_key(range, heap_key());
}

void open_to_host(Range range) {
    if (active()) assign_key(range, 0);
}

DeviceRights::DeviceRights() {
    if (!active()) return;
    before_ = pkey_get(heap_key());
    pkey_set(heap_key(), 0);
}

DeviceRights::~DeviceRights() {
    if (active()) pkey_set(heap_key(), static_cast<unsigned>(before_));
}

bool caused(const siginfo_t& fault) {
    return fault.si_signo == SIGSEGV && fault.si_code == SEGV_PKUERR &&
           static_cast<int>(fault.si_pkey) == heap_key();
}

}  // namespace softdpu::doca::protection
