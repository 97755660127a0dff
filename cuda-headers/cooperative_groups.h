// Cooperative groups of up to a block. A grid's group gives ranks and sizes, and cannot meet.
#ifndef SOFTDPU_CUDA_COOPERATIVE_GROUPS_H
#define SOFTDPU_CUDA_COOPERATIVE_GROUPS_H

#ifdef __SOFTDPU_CUDA__
#pragma GCC system_header

#include "softdpu/device_functions.h"

namespace cooperative_groups {

/// The whole block, whole warps of it, or some lanes of one warp.
class thread_group {
public:
    unsigned size() const { return size_; }
    unsigned num_threads() const { return size_; }
    unsigned thread_rank() const { return rank_; }
    unsigned meta_group_rank() const { return meta_rank_; }
    unsigned meta_group_size() const { return meta_size_; }

    SOFTDPU_CUDA_CALLED void sync(int line = __builtin_LINE()) const {
        softdpu_meet(line, SOFTDPU_CUDA_SITE);
    }

    void softdpu_meet(int line, uintptr_t site) const {
        if (lanes_ != 0) {
            softdpu::cuda::meet_warp(lanes_, 0, 0, site);
        } else if (size_ == blockDim.x * blockDim.y * blockDim.z) {
            softdpu::cuda::meet_block(false, line, site);
        } else {
            meet_warps();
        }
    }

    /// 0 unless the group is inside one warp.
    unsigned softdpu_lanes() const { return lanes_; }

protected:
    thread_group()
        : size_(blockDim.x * blockDim.y * blockDim.z), rank_(softdpu::cuda::thread_rank()) {}

    thread_group(unsigned lanes, unsigned meta_rank, unsigned meta_size)
        : lanes_(lanes),
          size_(static_cast<unsigned>(__builtin_popcount(lanes))),
          rank_(softdpu::cuda::rank_in(lanes)),
          meta_rank_(meta_rank),
          meta_size_(meta_size) {}

    /// The caller's tile of `parent`. The last one may be short.
    thread_group(const thread_group& parent, unsigned tile)
        : rank_(parent.rank_ % tile),
          meta_rank_(parent.rank_ / tile),
          meta_size_((parent.size_ + tile - 1) / tile) {
        const unsigned first = parent.rank_ - rank_;
        size_ = parent.size_ - first < tile ? parent.size_ - first : tile;
        if (tile > 32) return;
        const unsigned low = softdpu::cuda::lane() - rank_;
        lanes_ = ~0U >> (32 - size_) << low;
        if (parent.lanes_ == 0) return;
        lanes_ = 0;
        for (unsigned i = 0; i < size_; ++i)
            lanes_ |= 1U << softdpu::cuda::lane_at(parent.lanes_, first + i);
    }

private:
    friend thread_group tiled_partition(const thread_group& parent, unsigned size);

    // The threads of a block take turns, so plain counts will do.
    void meet_warps() const {
        struct Barrier {
            unsigned arrived, passed;
        };
        static thread_local Barrier barriers[32][32];  // By first warp, and by size.
        Barrier& barrier = barriers[(softdpu::cuda::thread_rank() - rank_) / 32][(size_ - 1) / 32];
        const unsigned before = barrier.passed;
        if (++barrier.arrived == size_) barrier = {0, before + 1};
        while (barrier.passed == before) softdpu::cuda::give_way();
    }

    unsigned lanes_ = 0;
    unsigned size_;
    unsigned rank_;
    unsigned meta_rank_ = 0;
    unsigned meta_size_ = 1;
};

class thread_block : public thread_group {
public:
    static dim3 group_index() { return blockIdx; }
    static dim3 thread_index() { return threadIdx; }
    static dim3 group_dim() { return blockDim; }
    static dim3 dim_threads() { return blockDim; }
};

class grid_group {
public:
    static dim3 dim_blocks() { return gridDim; }
    static dim3 group_dim() { return gridDim; }
    static dim3 block_index() { return blockIdx; }
    static unsigned long long num_blocks() { return 1ULL * gridDim.x * gridDim.y * gridDim.z; }
    static unsigned long long block_rank() {
        return (1ULL * blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    }
    static unsigned long long size() { return num_blocks() * thread_block().size(); }
    static unsigned long long num_threads() { return size(); }
    static unsigned long long thread_rank() {
        return block_rank() * thread_block().size() + softdpu::cuda::thread_rank();
    }
    static bool is_valid() { return false; }
    void sync() const SOFTDPU_CUDA_LACKS("cooperative groups larger than a block");
};

/// The calls of a group that is inside one warp. They number its threads by their ranks.
class softdpu_lane_group : public thread_group {
public:
    template <class T>
    SOFTDPU_CUDA_CALLED T shfl(T value, unsigned source) const {
        return from_rank(value, source % size(), SOFTDPU_CUDA_SITE);
    }
    template <class T>
    SOFTDPU_CUDA_CALLED T shfl_down(T value, unsigned distance) const {
        return from_rank(value, thread_rank() + distance, SOFTDPU_CUDA_SITE);
    }
    template <class T>
    SOFTDPU_CUDA_CALLED T shfl_up(T value, unsigned distance) const {
        return from_rank(value, thread_rank() - distance, SOFTDPU_CUDA_SITE);
    }
    template <class T>
    SOFTDPU_CUDA_CALLED T shfl_xor(T value, unsigned flipped) const {
        return from_rank(value, thread_rank() ^ flipped, SOFTDPU_CUDA_SITE);
    }

    int any(int predicate) const { return __any_sync(softdpu_lanes(), predicate); }
    int all(int predicate) const { return __all_sync(softdpu_lanes(), predicate); }
    unsigned ballot(int predicate) const {
        return ranks(__ballot_sync(softdpu_lanes(), predicate));
    }
    template <class T>
    unsigned match_any(T value) const {
        return ranks(__match_any_sync(softdpu_lanes(), value));
    }
    template <class T>
    unsigned match_all(T value, int& predicate) const {
        return ranks(__match_all_sync(softdpu_lanes(), value, &predicate));
    }

protected:
    using thread_group::thread_group;

private:
    template <class T>
    T from_rank(T value, unsigned rank, uintptr_t site) const {
        const unsigned lanes = softdpu_lanes();
        return softdpu::cuda::shuffle(
            lanes, value, softdpu::cuda::lane_at(lanes, rank < size() ? rank : thread_rank()),
            site);
    }

    unsigned ranks(unsigned lanes) const {
        unsigned result = 0;
        for (unsigned rank = 0; rank < size(); ++rank)
            result |= (lanes >> softdpu::cuda::lane_at(softdpu_lanes(), rank) & 1U) << rank;
        return result;
    }
};

class coalesced_group : public softdpu_lane_group {
public:
    explicit coalesced_group(unsigned lanes, unsigned meta_rank = 0, unsigned meta_size = 1)
        : softdpu_lane_group(lanes, meta_rank, meta_size) {}
    coalesced_group(const coalesced_group& parent, unsigned tile)
        : softdpu_lane_group(parent, tile) {}
};

template <unsigned Size, class Parent = void>
class thread_block_tile
    : public std::conditional<Size <= 32, softdpu_lane_group, thread_group>::type {
    static_assert(Size != 0 && Size <= 1024 && (Size & (Size - 1)) == 0,
                  "a tile's size is a power of two, up to 1024");
    typedef typename std::conditional<Size <= 32, softdpu_lane_group, thread_group>::type Base;

public:
    thread_block_tile(const thread_group& parent, unsigned size) : Base(parent, size) {}
    template <class Other>
    thread_block_tile(const thread_block_tile<Size, Other>& other) : Base(other) {}

    static constexpr unsigned size() { return Size; }
    static constexpr unsigned num_threads() { return Size; }
};

/// Tiles need no room of the program's here.
template <unsigned MostThreads = 1024>
struct block_tile_memory {};

// ---- Making groups ----

inline thread_block this_thread_block() {
    return thread_block();
}
template <unsigned MostThreads>
thread_block this_thread_block(block_tile_memory<MostThreads>&) {
    return thread_block();
}
inline grid_group this_grid() {
    return grid_group();
}
inline thread_block_tile<1> this_thread() {
    return {thread_block(), 1};
}
inline coalesced_group coalesced_threads(int line = __builtin_LINE()) {
    return coalesced_group(softdpu::cuda::converge(line));
}

template <unsigned Size, class Parent>
thread_block_tile<Size, Parent> tiled_partition(const Parent& parent) {
    return {parent, Size};
}
inline thread_group tiled_partition(const thread_group& parent, unsigned size) {
    return {parent, size};
}
inline coalesced_group tiled_partition(const coalesced_group& parent, unsigned size) {
    return {parent, size};
}

template <class Label>
coalesced_group labeled_partition(const softdpu_lane_group& parent, Label label) {
    const unsigned lanes = __match_any_sync(parent.softdpu_lanes(), label);
    const unsigned first = lanes & (0U - lanes);
    const unsigned firsts =
        __ballot_sync(parent.softdpu_lanes(), first == 1U << softdpu::cuda::lane());
    return coalesced_group(lanes, static_cast<unsigned>(__builtin_popcount(firsts & (first - 1))),
                           static_cast<unsigned>(__builtin_popcount(firsts)));
}

inline coalesced_group binary_partition(const softdpu_lane_group& parent, bool predicate) {
    const unsigned all = parent.softdpu_lanes(), chosen = __ballot_sync(all, predicate);
    if (chosen == 0 || chosen == all) return coalesced_group(all);
    return coalesced_group(predicate ? chosen : all & ~chosen, predicate, 2);
}

// ---- Collectives ----

SOFTDPU_CUDA_CALLED void sync(const thread_group& group, int line = __builtin_LINE()) {
    group.softdpu_meet(line, SOFTDPU_CUDA_SITE);
}
void sync(const grid_group& group) SOFTDPU_CUDA_LACKS("cooperative groups larger than a block");

template <class Group>
auto thread_rank(const Group& group) -> decltype(group.thread_rank()) {
    return group.thread_rank();
}
template <class Group>
auto group_size(const Group& group) -> decltype(group.size()) {
    return group.size();
}

#define SOFTDPU_CUDA_OPERATOR(name, result)             \
    template <class T>                                  \
    struct name {                                       \
        T operator()(T a, T b) const { return result; } \
    };
SOFTDPU_CUDA_OPERATOR(plus, a + b)
SOFTDPU_CUDA_OPERATOR(less, b < a ? b : a)
SOFTDPU_CUDA_OPERATOR(greater, a < b ? b : a)
SOFTDPU_CUDA_OPERATOR(bit_and, (a & b))
SOFTDPU_CUDA_OPERATOR(bit_or, a | b)
SOFTDPU_CUDA_OPERATOR(bit_xor, a ^ b)

/// For a tile of several warps: combines the values of its first `count` threads.
template <class T, class Combine>
T softdpu_fold(const thread_group& group, T value, Combine combine, unsigned count,
               uintptr_t site) {
    static thread_local const T* offered[1024];
    const T** own = offered + (softdpu::cuda::thread_rank() - group.thread_rank());
    own[group.thread_rank()] = &value;
    group.softdpu_meet(0, site);
    T result = count != 0 ? *own[0] : T();
    for (unsigned rank = 1; rank < count; ++rank) result = combine(result, *own[rank]);
    group.softdpu_meet(0, site);
    return result;
}

template <class T, class Combine>
SOFTDPU_CUDA_CALLED T reduce(const thread_group& group, T value, Combine combine) {
    const unsigned lanes = group.softdpu_lanes();
    return lanes != 0 ? softdpu::cuda::reduce_lanes(lanes, value, combine, SOFTDPU_CUDA_SITE)
                      : softdpu_fold(group, value, combine, group.size(), SOFTDPU_CUDA_SITE);
}

template <class T, class Combine = plus<T>>
SOFTDPU_CUDA_CALLED T inclusive_scan(const thread_group& group, T value,
                                     Combine combine = Combine()) {
    const unsigned lanes = group.softdpu_lanes();
    return lanes != 0
               ? softdpu::cuda::scan_lanes(lanes, value, combine, SOFTDPU_CUDA_SITE)
               : softdpu_fold(group, value, combine, group.thread_rank() + 1, SOFTDPU_CUDA_SITE);
}

template <class T, class Combine = plus<T>>
SOFTDPU_CUDA_CALLED T exclusive_scan(const thread_group& group, T value,
                                     Combine combine = Combine()) {
    const unsigned lanes = group.softdpu_lanes(), rank = group.thread_rank();
    if (lanes == 0) return softdpu_fold(group, value, combine, rank, SOFTDPU_CUDA_SITE);
    const T below = softdpu::cuda::shuffle(
        lanes, softdpu::cuda::scan_lanes(lanes, value, combine, SOFTDPU_CUDA_SITE),
        softdpu::cuda::lane_at(lanes, rank != 0 ? rank - 1 : 0), SOFTDPU_CUDA_SITE);
    return rank != 0 ? below : T();
}

}  // namespace cooperative_groups
#endif

#endif
