#include <libflexio-dev/flexio_dev_queue_access.h>
#include <libflexio-libc/string.h>

#include "station.h"

// NOLINTBEGIN(performance-no-int-to-ptr): the host knows the heap only by numbers.

enum { PROBE_BYTES = 60, SERIAL_AT = 16 };

/// The queue's next entry, or NULL. The owner bit changes with each lap of the ring.
static inline struct flexio_dev_cqe64* peek(uint64_t ring, uint32_t taken) {
    struct flexio_dev_cqe64* entry = (struct flexio_dev_cqe64*)ring + taken % DEPTH;
    return flexio_dev_cqe_get_owner(entry) == taken / DEPTH % 2 ? entry : NULL;
}

/// Every block of the send ring has one request, of three segments.
static inline void write_send(union flexio_dev_sqe_seg* ring, uint32_t queue, uint32_t index,
                              int is_last, uint32_t key, const void* frame, uint32_t length) {
    union flexio_dev_sqe_seg* block = ring + (index % DEPTH << LOG_SQE_NUM_SEGS);
    flexio_dev_swqe_seg_ctrl_set(
        &block[0], index, queue,
        is_last ? MLX5_CTRL_SEG_CE_CQE_ALWAYS : MLX5_CTRL_SEG_CE_CQE_ON_FIRST_CQE_ERROR,
        FLEXIO_CTRL_SEG_SEND_EN);
    // The Ethernet segment stays as the host has cleared it.
    flexio_dev_swqe_seg_mem_ptr_data_set(&block[2], length, key, (uint64_t)frame);
}

/// Rings for `count` more requests, and waits until the card has finished with their buffers.
static void send_batch(struct station* station, uint32_t count) {
    struct completions* departures = &station->departures;
    station->sent += count;
    __dpa_thread_memory_writeback();
    flexio_dev_qp_sq_ring_db(station->sent, station->send_queue);
    struct flexio_dev_cqe64* entry = NULL;
    while (entry == NULL) entry = peek(departures->ring, departures->taken);
    if (flexio_dev_cqe_get_opcode(entry) != 0) flexio_dev_print("a send has failed\n");
    flexio_dev_dbr_cq_set_ci((uint32_t*)departures->record, ++departures->taken);
}

/// Gives the oldest `count` buffers, and their completions, back to the card.
static void release(struct station* station, uint32_t count) {
    uint32_t* receive_record = (uint32_t*)station->receive_record;
    station->arrivals.taken += count;
    flexio_dev_dbr_cq_set_ci((uint32_t*)station->arrivals.record, station->arrivals.taken);
    while (count-- != 0) flexio_dev_dbr_rq_inc_pi(receive_record);
}

static inline void swap_addresses(void* frame) {
    uint32_t* words = frame;
    const uint32_t first = words[0], middle = words[1], last = words[2];
    words[0] = middle >> 16 | last << 16;
    words[1] = last >> 16 | first << 16;
    words[2] = first >> 16 | middle << 16;
}

/// Sends each frame back from the buffer that it arrived in, with one doorbell for a batch.
__dpa_global__ void reflect(uint64_t argument) {
    struct station* station = (struct station*)argument;
    const struct station fixed = *station;
    for (;;) {
        const uint32_t taken = station->arrivals.taken, sent = station->sent;
        uint32_t count = 0;
        while (count < BATCH && peek(fixed.arrivals.ring, taken + count) != NULL) ++count;
        if (count == 0) break;
        __dpa_thread_memory_fence(__DPA_R, __DPA_R);
        for (uint32_t i = 0; i < count; ++i) {
            const uint32_t slot = (taken + i) % DEPTH;
            void* frame = (char*)fixed.buffers + (size_t)slot * BUFFER_BYTES;
            swap_addresses(frame);
            write_send(
                (union flexio_dev_sqe_seg*)fixed.send_ring, fixed.send_queue, sent + i,
                i + 1 == count, fixed.key, frame,
                flexio_dev_cqe_get_byte_cnt((struct flexio_dev_cqe64*)fixed.arrivals.ring + slot));
        }
        send_batch(station, count);
        release(station, count);
    }
    flexio_dev_cq_arm(station->arrivals.taken, station->arrivals.number);
    flexio_dev_thread_reschedule();
}

static void write_frame(uint8_t* frame, const uint8_t* to, const uint8_t* from, uint64_t serial) {
    memset(frame, 0, PROBE_BYTES);
    memcpy(frame, to, 6);
    memcpy(frame + 6, from, 6);
    frame[12] = 0x88;  // The EtherType for experiments.
    frame[13] = 0xb5;
    memcpy(frame + SERIAL_AT, &serial, sizeof serial);
}

/// Sends numbered frames to the address in `target`. Returns how many came back as they should,
/// and gives up at the first that does not come within five seconds.
__dpa_rpc__ uint64_t probe(uint64_t argument, uint64_t target, uint64_t wanted) {
    struct station* station = (struct station*)argument;
    uint8_t* buffers = (uint8_t*)station->buffers;
    uint64_t returned = 0;
    while (returned < wanted) {
        const uint32_t count = wanted - returned < BATCH ? (uint32_t)(wanted - returned) : BATCH;
        for (uint32_t i = 0; i < count; ++i) {
            uint8_t* frame = buffers + (size_t)(DEPTH + i) * BUFFER_BYTES;
            write_frame(frame, (const uint8_t*)&target, station->address, returned + i);
            write_send((union flexio_dev_sqe_seg*)station->send_ring, station->send_queue,
                       station->sent + i, i + 1 == count, station->key, frame, PROBE_BYTES);
        }
        send_batch(station, count);
        for (uint32_t i = 0; i < count; ++i, ++returned) {
            const uint64_t deadline = __dpa_thread_time() + 5000000;
            while (peek(station->arrivals.ring, station->arrivals.taken) == NULL) {
                if (__dpa_thread_time() > deadline) return returned;
            }
            __dpa_thread_memory_fence(__DPA_R, __DPA_R);
            uint8_t expected[PROBE_BYTES];
            write_frame(expected, station->address, (const uint8_t*)&target, returned);
            const size_t slot = station->arrivals.taken % DEPTH;
            if (memcmp(buffers + slot * BUFFER_BYTES, expected, PROBE_BYTES) != 0) return returned;
            release(station, 1);
        }
    }
    return returned;
}

// NOLINTEND(performance-no-int-to-ptr)
