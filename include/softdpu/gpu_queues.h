/* What kernels and the card share. Programs never look inside any of it. */
#ifndef SOFTDPU_GPU_QUEUES_H
#define SOFTDPU_GPU_QUEUES_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum doca_gpu_semaphore_status {
    DOCA_GPU_SEMAPHORE_STATUS_FREE,
    DOCA_GPU_SEMAPHORE_STATUS_READY,
    DOCA_GPU_SEMAPHORE_STATUS_DONE,
    DOCA_GPU_SEMAPHORE_STATUS_HOLD,
    DOCA_GPU_SEMAPHORE_STATUS_ERROR,
    DOCA_GPU_SEMAPHORE_STATUS_EXIT
};

/* Frames of a receive queue, which one kernel hands to another. */
struct softdpu_gpu_frames {
    uint64_t first;
    uint32_t count;
};

struct doca_gpu_semaphore_gpu {
    uint32_t items;
    uint32_t info_bytes;
    uint32_t* statuses;
    uint8_t* info;
    struct softdpu_gpu_frames* frames;
};

struct doca_gpu_buf {
    uint64_t address;
    uint64_t size;
    uint32_t key;
    uint32_t frame_bytes; /* These two are a received frame's. */
    uint64_t time;
};

struct doca_gpu_buf_arr {
    uint64_t count;
    struct doca_gpu_buf* bufs;
};

/* A kernel on the CPU calls this to do the card's work itself. A real GPU's queues are polled. */
struct softdpu_gpu_doorbell {
    void (*ring)(void* card);
    void* card;
};

enum softdpu_gpu_op {
    SOFTDPU_GPU_SEND,
    SOFTDPU_GPU_WAIT,
    SOFTDPU_GPU_COPY,
    SOFTDPU_GPU_WRITE,
    SOFTDPU_GPU_READ,
    SOFTDPU_GPU_RECEIVE,
    SOFTDPU_GPU_EVENT_GET,
    SOFTDPU_GPU_EVENT_SET,
    SOFTDPU_GPU_EVENT_ADD
};

enum {
    SOFTDPU_GPU_NOTIFY = 1,
    SOFTDPU_GPU_IMMEDIATE = 2,
    SOFTDPU_GPU_INLINE = 4,
    SOFTDPU_GPU_INLINE_BYTES = 64
};

struct softdpu_gpu_work {
    uint32_t turn; /* Its position plus 1, once the rest is written. */
    uint16_t op;
    uint16_t flags;
    uint32_t length;
    uint32_t immediate; /* For a Comch send, how many of `bytes` are immediate data. */
    uint32_t source_key;
    uint32_t destination_key; /* For a Comch send, the consumer. */
    uint64_t source;          /* For a wait, the time. For a sync event, the operand. */
    uint64_t destination;     /* For a Comch send, the kernel's id for it. */
    uint64_t site;
    uint8_t bytes[SOFTDPU_GPU_INLINE_BYTES];
};

/* What became of a receive. */
struct softdpu_gpu_arrival {
    uint32_t immediate;
    uint32_t connection;
};

/* Positions count up for ever. Send queues, DMA contexts and RDMA's receive queues are all this. */
struct softdpu_gpu_queue {
    struct softdpu_gpu_doorbell doorbell;
    struct softdpu_gpu_work* slots;
    struct softdpu_gpu_arrival* arrivals;
    uint32_t mask;

    /* Written by kernels. */
    uint32_t reserved;
    uint32_t committed;
    uint32_t pushed;
    uint32_t commits;
    uint32_t collected;

    /* Written by the card. */
    uint32_t consumed;
    uint32_t completed;
    uint32_t failed;

    /* The members of a doca_gpu_eth_txq that programs may read, from release 3.2 on. */
    uint16_t wqe_mask;
    uint32_t cqe_num;
    uint32_t cqe_mask;
    uint64_t cqe_ci; /* How many completions kernels have polled. */
};

struct softdpu_gpu_event {
    uint64_t value; /* By the card, at each request to get it. Kernels hold its address. */
    struct softdpu_gpu_queue* requests;
};

struct doca_gpu_dev_rdma {
    uint32_t connections;
    struct softdpu_gpu_queue** sends;
    struct softdpu_gpu_queue* receives;
};

struct doca_gpu_eth_rxq {
    struct softdpu_gpu_doorbell doorbell;
    struct doca_gpu_buf* slots;
    uint64_t count;
    uint64_t filled; /* By the card, which stays less than a lap ahead of `released`. */
    uint64_t taken;
    uint64_t released;
};

#ifdef __cplusplus
}
#endif

#endif
