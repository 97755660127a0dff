// The DPA half: doorbells go up to the CPU, and its answers become interrupts.
#include <doca_dpa_dev.h>
#include <doca_dpa_dev_comch_msgq.h>
#include <doca_dpa_dev_devemu_pci.h>
#include <dpaintrin.h>

#include "link.h"

static void raise_interrupts(struct relay* relay);

/// A send needs a slot in our queue, and a receive at the CPU.
static int may_send(struct relay* relay) {
    doca_dpa_dev_completion_element_t sent;
    for (; doca_dpa_dev_get_completion(relay->sent, &sent); --relay->unfinished_sends)
        doca_dpa_dev_completion_ack(relay->sent, 1);
    return relay->unfinished_sends < LINK_DEPTH &&
           !doca_dpa_dev_comch_producer_is_consumer_empty(relay->to_cpu, relay->cpu_consumer);
}

static void forward_rings(struct relay* relay) {
    doca_dpa_dev_devemu_pci_db_completion_element_t element;
    while (doca_dpa_dev_devemu_pci_get_db_completion(relay->rings, &element)) {
        doca_dpa_dev_devemu_pci_db_t doorbell;
        doca_dpa_dev_uintptr_t tag;
        doca_dpa_dev_devemu_pci_db_completion_element_get_db_properties(relay->rings, element,
                                                                        &doorbell, &tag);
        doca_dpa_dev_devemu_pci_db_completion_ack(relay->rings, 1);

        // Re-armed first, so that a later store is either in this value or rings again.
        doca_dpa_dev_devemu_pci_db_request_notification(doorbell);
        const struct ring ring = {doca_dpa_dev_devemu_pci_db_get_value(doorbell), (uint16_t)tag,
                                  (uint16_t)(tag >> 16)};
        while (!may_send(relay)) raise_interrupts(relay);
        ++relay->unfinished_sends;
        doca_dpa_dev_comch_producer_post_send_imm_only(relay->to_cpu, relay->cpu_consumer,
                                                       (const uint8_t*)&ring, sizeof ring,
                                                       DOCA_DPA_DEV_SUBMIT_FLAG_FLUSH);
    }
    doca_dpa_dev_devemu_pci_db_completion_request_notification(relay->rings);
}

static void pass_barrier(struct relay* relay) {
    doca_dpa_dev_devemu_pci_db_completion_element_t element;
    while (doca_dpa_dev_devemu_pci_get_db_completion(relay->rings, &element))
        doca_dpa_dev_devemu_pci_db_completion_ack(relay->rings, 1);
    ++relay->barriers;
    __dpa_thread_memory_writeback();
}

static void raise_interrupts(struct relay* relay) {
    doca_dpa_dev_comch_consumer_completion_element_t element;
    while (doca_dpa_dev_comch_consumer_get_completion(relay->arrivals, &element)) {
        struct interrupt interrupt;
        uint32_t length;
        __builtin_memcpy(&interrupt,
                         doca_dpa_dev_comch_consumer_get_completion_imm(element, &length),
                         sizeof interrupt);
        if (interrupt.msix != 0) {
            doca_dpa_dev_devemu_pci_msix_raise(interrupt.msix);
        } else {
            pass_barrier(relay);
        }
        doca_dpa_dev_comch_consumer_completion_ack(relay->arrivals, 1);
        doca_dpa_dev_comch_consumer_ack(relay->from_cpu, 1);
    }
    doca_dpa_dev_comch_consumer_completion_request_notification(relay->arrivals);
}

__dpa_global__ void run_relay(uint64_t relay) {
    raise_interrupts((struct relay*)relay);
    forward_rings((struct relay*)relay);
    doca_dpa_dev_thread_reschedule();
}

__dpa_rpc__ uint64_t open_relay(uint64_t consumer) {
    doca_dpa_dev_comch_consumer_ack(consumer, LINK_DEPTH);
    return 0;
}

__dpa_rpc__ uint64_t set_bound(uint64_t rings, uint64_t doorbell, uint64_t bound) {
    return (uint64_t)(bound ? doca_dpa_dev_devemu_pci_db_completion_bind_db(rings, doorbell)
                            : doca_dpa_dev_devemu_pci_db_completion_unbind_db(rings, doorbell));
}
