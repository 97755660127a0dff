// How frames reach a port. Its inbox lies in its process's arena, and has a ring for each process
// that sends to it. Neither side trusts a word that the other can write.
//
//   senders[i]   A sender claims ring i by swapping its id in for 0. The receiver puts 0 back once
//                that process has ended.
//   rings_used   A sender sets its ring's bit before its first frame. Nobody clears one.
//   bytes        Only the sender writes records, and only between `tail` and `head + capacity`.
//   tail         The sender's. The store releases the records before it, so a sender that is killed
//                leaves no part of a frame.
//   head         The receiver's. The store releases the room, once it has done with the frames,
//                which it reads where they lie.
//   wake_wanted  The receiver sets it and then loads each `tail`, before it sleeps. A sender stores
//                `tail` and then loads this; if it is set, it clears it and kicks the receiver. All
//                four accesses are sequentially consistent, so one side sees the other's store.
#pragma once

#include <atomic>

#include "base/bytes.hpp"
#include "base/wait.hpp"
#include "net/pipeline/frame.hpp"

namespace softdpu::net {

/// Each record is a length and a frame. One that starts near the end runs on into the slack.
struct FrameRing {
    static constexpr uint64_t capacity = 512 * KiB;

    /// A sender that has filled more than this pauses. As with Ethernet's pause frames, the rest is
    /// for what is already on its way: one frame from each thread that is sending.
    static constexpr uint64_t pause_mark = capacity - 8 * max_frame;

    static constexpr uint64_t record_size(uint64_t length) { return align_up(4 + length, 8); }

    /// Asks for the cache lines of `length` bytes from `position`. The other end had them last, and
    /// misses that overlap cost far less than those that follow each other.
    template <bool ToWrite>
    void prefetch(uint64_t position, uint64_t length) const {
        for (uint64_t at = align_up(position, 64); at < position + length; at += 64) {
            const uint8_t* line = &bytes[at % capacity];
            ToWrite ? prefetch_to_write(line) : __builtin_prefetch(line);
        }
    }

    alignas(64) std::atomic<uint64_t> tail;
    alignas(64) std::atomic<uint64_t> head;
    alignas(64) std::array<uint8_t, capacity + max_frame + 64> bytes;
};

struct PortInbox {
    static constexpr size_t ring_count = 32;

    std::atomic<uint32_t> wake_wanted;
    std::atomic<uint32_t> rings_used;
    std::array<std::atomic<uint64_t>, ring_count> senders;
    std::array<FrameRing, ring_count> rings;
};

}  // namespace softdpu::net
