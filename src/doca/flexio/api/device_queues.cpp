// The names in parentheses are also macros, which take either generation's arguments.
#include <libflexio-dev/flexio_dev_queue_access.h>

#include "doca/flexio/device_call.hpp"
#include "doca/flexio/ethernet.hpp"
#include "doca/flexio/queue_pair.hpp"

using namespace softdpu;
using namespace softdpu::doca;
using namespace softdpu::doca::flexio;

namespace {

/// Checks the access as the kernel's own. These calls come for every frame, so the usual case of
/// an unchecked program must cost no more than a test.
[[gnu::always_inline]] inline void use_ring(const Activation* activation, const void* place,
                                            uint64_t size, int kind) {
    if (activation != nullptr && activation->program.checks_accesses()) {
        Activation::access_for_kernel({address_of(place), size}, kind | SOFTDPU_DPA_VOLATILE,
                                      diag::current_call.site);
    }
}

/// The card may take all that the kernel has done so far for finished.
[[gnu::always_inline]] inline void store_record(Activation* activation, uint32_t* record,
                                                uint32_t count) {
    use_ring(activation, record, sizeof *record, SOFTDPU_DPA_STORE);
    __atomic_store_n(record, device::byte_swapped(count), __ATOMIC_RELEASE);
}

template <class Queue>
bool ring_doorbell(uint32_t number, uint16_t produced) {
    auto* queue = named_by_kernel<Queue>(number);
    if (queue == nullptr) return false;
    queue->ring(produced);
    queue->process.doorbell_rung();
    return true;
}

flexio_dev_status_t status_for_kernel(bool done) {
    return done ? FLEXIO_DEV_STATUS_SUCCESS : FLEXIO_DEV_STATUS_FAILED;
}

}  // namespace

uint8_t flexio_dev_cqe_get_owner(flexio_dev_cqe64* cqe) {
    Activation* activation = begin_device_call(__func__);
    use_ring(activation, &cqe->op_own, 1, SOFTDPU_DPA_LOAD);
    const uint8_t last = __atomic_load_n(&cqe->op_own, __ATOMIC_ACQUIRE);
    ThreadContext* context = activation != nullptr ? context_of(*activation) : nullptr;
    if (context == nullptr) return last & 1;
    activation->hear();
    const std::pair<const void*, uint8_t> look{cqe, last};
    if (std::exchange(context->last_look, look) != look) {
        activation->found_work();
        return last & 1;
    }
    // The kernel is spinning, so it may as well do the card's work.
    if (net::PortInput* input = context->process.input())
        activation->guarded([&] { input->poll_for_reader(); });
    context->process.kernel_paused();
    activation->idle();
    return last & 1;
}

flexio_dev_status_t flexio_dev_dbr_cq_set_ci(uint32_t* record, uint32_t consumed) {
    store_record(begin_device_call(__func__), record, consumed & 0xff'ffff);
    return FLEXIO_DEV_STATUS_SUCCESS;
}

flexio_dev_status_t flexio_dev_dbr_rq_inc_pi(uint32_t* record) {
    Activation* activation = begin_device_call(__func__);
    const uint32_t posted = device::byte_swapped(__atomic_load_n(record, __ATOMIC_RELAXED));
    store_record(activation, record, (posted + 1) & UINT16_MAX);
    return FLEXIO_DEV_STATUS_SUCCESS;
}

flexio_dev_status_t(flexio_dev_cq_arm)(uint32_t consumed, uint32_t cq_number) {
    return status_for_kernel(device_call_value(__func__, [&] {
        Activation::current()->tell();
        Cq* cq = named_by_kernel<Cq>(cq_number);
        if (cq != nullptr) cq->arm(consumed);
        return cq != nullptr;
    }));
}

flexio_dev_status_t(flexio_dev_qp_sq_ring_db)(uint16_t produced, uint32_t queue_number) {
    return status_for_kernel(device_call_value(__func__, [&] {
        Activation::current()->check_written_back("rings a doorbell");
        Activation::current()->tell();
        return queue_number >= Qp::numbers.first ? ring_doorbell<Qp>(queue_number, produced)
                                                 : ring_doorbell<Sq>(queue_number, produced);
    }));
}

flexio_dev_status_t(flexio_dev_eq_update_ci)(uint32_t /*consumed*/, uint32_t /*eq_number*/) {
    UNSUPPORTED("event queues");
    return FLEXIO_DEV_STATUS_FAILED;
}
