// The queues of DOCA Verbs that kernels post to. That library owns them; the device calls live
// here, so that a device image needs only this one.
#pragma once

#include <doca_dpa_dev_verbs.h>

#include "device/observe/watchdog.hpp"
#include "doca/dpa/completion.hpp"

struct doca_dpa_dev_verbs_qp;
struct doca_dpa_dev_verbs_eth_sq;
struct doca_dpa_dev_verbs_eth_rq;

namespace softdpu::doca {

/// One ring. Its calls come inside a grace section, and throw at what is malformed.
class KernelRing {
public:
    static constexpr uint32_t most_pieces = 30;
    using Pieces = std::span<const doca_dpa_dev_verbs_sge>;

    /// `commit_call` is the one with which a kernel starts what it has posted.
    KernelRing(diag::Subject subject, const char* commit_call);
    KernelRing(const KernelRing&) = delete;
    KernelRing& operator=(const KernelRing&) = delete;
    virtual ~KernelRing() = default;

    /// A receive has only its pieces. Returns the request's counter.
    uint16_t post(const doca_dpa_dev_verbs_send_wr& request, Pieces pieces);
    void commit();

private:
    // These two are called one at a time.
    virtual uint16_t write(const doca_dpa_dev_verbs_send_wr& request, Pieces pieces) = 0;
    virtual void start(diag::Site site) = 0;

    SpinLock lock_;
    Relaxed<uint64_t> posted_;
    Relaxed<uint64_t> committed_;
    Relaxed<diag::Site> last_post_;
    device::Watchdog uncommitted_;
};

/// What a kernel's handle stands for. A queue that lacks a ring has null for it.
struct KernelRings {
    KernelRing* sends = nullptr;
    KernelRing* receives = nullptr;
    device::Domains device = 0;  ///< Of the DPA context that the handle is for.
};

}  // namespace softdpu::doca
