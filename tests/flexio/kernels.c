#include <libflexio-dev/flexio_dev_err.h>
#include <libflexio-dev/flexio_dev_queue_access.h>

#include "kernels.h"

// NOLINTBEGIN(performance-no-int-to-ptr)

__dpa_rpc__ uint64_t add_and_tell(uint64_t first, uint32_t second) {
    flexio_dev_print("sum %lu\n", first + second);
    flexio_dev_msg(1, FLEXIO_MSG_DEV_DEBUG, "debug\n");
    flexio_dev_msg(1, FLEXIO_MSG_DEV_ERROR, "error\n");
    return first + second;
}

__dpa_rpc__ uint64_t load_word(const uint64_t* word) {
    return __atomic_load_n(word, __ATOMIC_ACQUIRE);
}

__dpa_rpc__ uint64_t give_up(uint64_t code) {
    flexio_dev_error(code);
    return 0;
}

__dpa_rpc__ uint64_t recurse(uint64_t depth) {  // NOLINT(misc-no-recursion)
    volatile char frame[512];
    frame[0] = 1;
    return depth == 0 ? 0 : recurse(depth - 1) + frame[0];
}

/// Ends only once two have begun.
__dpa_rpc__ uint64_t meet(uint64_t* count) {
    __atomic_fetch_add(count, 1, __ATOMIC_SEQ_CST);
    while (__atomic_load_n(count, __ATOMIC_SEQ_CST) < 2) continue;
    return 0;
}

__dpa_rpc__ uint64_t increment(uint64_t* count) {
    return ++*count;
}

__dpa_rpc__ uint64_t ring_doorbell(uint32_t produced, uint32_t queue) {
    return flexio_dev_qp_sq_ring_db(produced, queue);
}

__dpa_rpc__ uint64_t post_receive_entry(uint32_t* record) {
    return flexio_dev_dbr_rq_inc_pi(record);
}

__dpa_rpc__ uint64_t activate(uint32_t id) {
    flexio_dev_event_handler_activate(id);
    return 0;
}

__dpa_global__ void note_thread(uint64_t* word) {
    struct flexio_dev_thread_ctx* context = NULL;
    flexio_dev_get_thread_ctx(&context);
    if (flexio_dev_get_thread_id(context) == flexio_dev_get_thread_id())
        __atomic_store_n(word, flexio_dev_get_thread_local_storage(), __ATOMIC_RELEASE);
    flexio_dev_thread_finish();
}

__dpa_rpc__ uint64_t use_window(uint32_t id, uint32_t key, uint64_t address, int use) {
    struct flexio_dev_thread_ctx* context = NULL;
    flexio_uintptr_t pointer = 0;
    flexio_dev_get_thread_ctx(&context);
    if (use == WINDOW_OLDER_CALLS) {
        if (flexio_dev_window_config(context, id, key) != 0 ||
            flexio_dev_window_ptr_acquire(context, address, &pointer) != 0)
            return 1;
    } else if ((use != WINDOW_NO_CONFIG &&
                flexio_dev_window_config(FLEXIO_DEV_WINDOW_ENTITY_0, id, key) != 0) ||
               flexio_dev_window_ptr_acquire(FLEXIO_DEV_WINDOW_ENTITY_0, address, &pointer) != 0) {
        return 1;
    }
    if (use == WINDOW_COPY) {
        uint64_t word = 0;
        flexio_dev_window_copy_from_host(context, &word, address, sizeof word);
        ++word;
        return flexio_dev_window_copy_to_host(context, address, &word, sizeof word);
    }
    __dpa_thread_window_read_inv();
    ++((uint64_t*)pointer)[use == WINDOW_PAST_END ? 8 : 0];
    if (use != WINDOW_NO_WRITE_BACK) __dpa_thread_window_writeback();
    return 0;
}

__dpa_rpc__ uint64_t copy_between_windows(uint32_t id, uint32_t from_key, uint64_t from,
                                          uint32_t to_key, uint64_t to) {
    flexio_dev_window_config(FLEXIO_DEV_WINDOW_ENTITY_0, id, from_key);
    flexio_dev_window_ptr_acquire(FLEXIO_DEV_WINDOW_ENTITY_0, from, &from);
    flexio_dev_window_config(FLEXIO_DEV_WINDOW_ENTITY_1, id, to_key);
    flexio_dev_window_ptr_acquire(FLEXIO_DEV_WINDOW_ENTITY_1, to, &to);
    *(uint64_t*)to = *(uint64_t*)from;
    __dpa_thread_window_writeback();
    return 0;
}

flexio_dev_event_handler_t take_frames;

/// It uses the older generation's calls, as the example uses the newer's.
__dpa_global__ void take_frames(uint64_t argument) {
    struct handler_state* state = (struct handler_state*)argument;
    struct flexio_dev_thread_ctx* context = NULL;
    uint32_t taken = (uint32_t)state->taken;
    flexio_dev_get_thread_ctx(&context);
    for (;;) {
        struct flexio_dev_cqe64* entry =
            (struct flexio_dev_cqe64*)state->completions + taken % DEPTH;
        if (flexio_dev_cqe_get_owner(entry) != taken / DEPTH % 2) break;
        struct flexio_dev_wqe_rcv_data_seg* receive =
            (struct flexio_dev_wqe_rcv_data_seg*)state->receives +
            flexio_dev_cqe_get_wqe_counter(entry) % DEPTH;
        const uint32_t length = flexio_dev_cqe_get_byte_cnt(entry);
        if (state->sends != 0) {
            union flexio_dev_sqe_seg* block =
                (union flexio_dev_sqe_seg*)state->sends + (taken % DEPTH << LOG_SQE_NUM_SEGS);
            uint8_t* frame = flexio_dev_rwqe_get_addr(receive);
            frame[5] = frame[11];
            flexio_dev_swqe_seg_ctrl_set(block, taken, state->sq, MLX5_CTRL_SEG_CE_CQE_ON_CQE_ERROR,
                                         FLEXIO_CTRL_SEG_SEND_EN);
            flexio_dev_swqe_seg_eth_set(block + 1, 0, 0, 0, NULL);
            flexio_dev_swqe_seg_mem_ptr_data_set(block + 2, length, state->key, (uint64_t)frame);
            if ((state->omissions & OMITS_DOORBELL) == 0)
                flexio_dev_qp_sq_ring_db(context, taken + 1, state->sq);
        }
        ++taken;
        if ((state->omissions & OMITS_CONSUMER_INDEX) == 0)
            flexio_dev_dbr_cq_set_ci((uint32_t*)state->completion_record, taken);
        if ((state->omissions & OMITS_POSTING) == 0)
            flexio_dev_dbr_rq_inc_pi((uint32_t*)state->receive_record);
        __atomic_store_n(&state->last_length, length, __ATOMIC_RELAXED);
        __atomic_store_n(&state->taken, taken, __ATOMIC_RELEASE);
    }
    if ((state->omissions & OMITS_ARMING) == 0) flexio_dev_cq_arm(context, taken, state->cq);
    flexio_dev_thread_reschedule();
}

// NOLINTEND(performance-no-int-to-ptr)
