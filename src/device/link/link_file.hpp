// The file through which a lab's processes share one link. Senders say how many bytes they have
// posted. One process at a time runs the model, and says how many have been carried.
//
// Locks on single bytes of the file say who is alive, and nobody ever waits for one. A process that
// dies leaves nothing half done: the next runner starts a fresh model from the counts.
#pragma once

#include "base/os.hpp"
#include "base/wait.hpp"
#include "device/link/history.hpp"

namespace softdpu::device::link {

/// Wakes one thread, which may be in another process.
class Bell {
public:
    /// Take this before looking for work, and give it to `wait`.
    uint32_t rings() const { return rings_; }
    void wait(uint32_t seen, Duration limit);
    void ring();

private:
    std::atomic<uint32_t> rings_;
    std::atomic<uint32_t> sleeping_;
};

/// One direction of a connection.
struct Ends {
    static constexpr PortId unknown = UINT32_MAX;

    uint64_t process = 0;
    uint64_t far_process = 0;
    uint32_t queue = 0;  ///< What the far end calls the queue pair.
    uint32_t far_queue = 0;
    uint32_t queue_number = 0;
    int32_t pid = 0;
    PortId port = 0;
    PortId far_port = unknown;  ///< If so, the far end's own flow tells it.
    uint8_t negotiated = 0;
    uint8_t reversed = 0;  ///< It carries what this end reads, so the far end sends.
};

/// "node 1 port 0", or what stands for an unknown one.
std::string port_name(PortId port);

struct SharedFlow {
    static constexpr uint64_t no_boundary = UINT64_MAX;

    // The owner claims the slot, writes `ends`, and then `ready`. Only the runner frees it.
    alignas(64) std::atomic<uint32_t> owner;  ///< 1 more than its member's number, or 0.
    std::atomic<uint32_t> ready;
    std::atomic<uint32_t> closed;
    Ends ends;

    // The owner's. It stores `posted` before it clears `refilling`, and sets that before it moves
    // `boundary`. The runner loads them in the opposite order.
    alignas(64) std::atomic<uint64_t> posted;
    std::atomic<uint64_t> boundary;   ///< Once this much is carried, the owner has work to do.
    std::atomic<uint32_t> refilling;  ///< The program has fewer requests out than it likes to have.

    // The runner's.
    alignas(64) std::atomic<uint64_t> carried;
    std::atomic<uint32_t> give_ups;  ///< How often it has waited for a refill in vain.
    std::atomic<uint32_t> rate;
    std::atomic<uint32_t> number;  ///< Flows are numbered from 1 as they begin to send.
};

/// A node's card, and the program that is active on it.
struct SharedCard {
    alignas(64) std::atomic<uint32_t> program;  ///< Another number for each; 0 for none.
    std::atomic<uint32_t> answers_probes;       ///< It is a notification point.
    std::atomic<uint32_t> needs_answerer;  ///< Its probes are for such a program, not for the port.
    std::atomic<uint32_t> masked_types;

    // The runner's.
    alignas(64) std::atomic<uint64_t> withheld;  ///< Events that the mask has kept from programs.
    std::atomic<uint64_t> unanswered;            ///< Probes that found no notification point.
    std::array<std::atomic<uint32_t>, ports_per_card> bytes_sent;
    std::array<std::atomic<uint32_t>, ports_per_card> bytes_received;

    // A runner in another process writes `event` and raises `asked`. The program writes `reaction`
    // and makes `answered` equal to that.
    alignas(64) Bell bell;
    std::atomic<uint32_t> asked;
    std::atomic<uint32_t> answered;
    Event event;
    Reaction reaction;
};

/// All zeros is its state at first.
struct SharedLink {
    static constexpr uint32_t max_members = 1024;
    static constexpr uint32_t max_flows = 2048;

    alignas(64) Bell runner;
    alignas(64) std::atomic<uint32_t> changes;  ///< Raised after any but those of byte counts.
    std::atomic<uint32_t> programs_begun;
    std::atomic<uint32_t> flows_begun;
    std::atomic<uint32_t> restarts;  ///< Raised to have the history begin anew.
    std::atomic<uint32_t> restarts_done;
    std::atomic<Picoseconds> now;
    std::atomic<uint64_t> events;
    std::array<std::atomic<uint64_t>, lab::link_keys.size()> settings;

    std::array<Bell, max_members> members;
    std::array<SharedCard, lab::max_nodes> cards;
    std::array<SharedFlow, max_flows> flows;
    SharedHistory history;

    lab::Link read_settings() const;
    void announce_change() {
        ++changes;
        runner.ring();
    }
};

/// One opening of the file. Its locks end with it, and conflict with those of every other opening.
class LinkFile {
public:
    /// The bytes that are locked.
    static constexpr uint32_t runner = 0;
    static constexpr uint32_t card(uint32_t node) { return 2 + node; }
    static constexpr uint32_t member(uint32_t number) { return card(lab::max_nodes) + number; }

    /// Null if the lab has never had a link.
    static std::unique_ptr<LinkFile> find(const std::string& lab_path);
    static std::unique_ptr<LinkFile> create(const std::string& lab_path);
    LinkFile(const std::string& path, Fd file);

    SharedLink& link() const { return *reinterpret_cast<SharedLink*>(memory_.data()); }
    bool try_lock(uint32_t byte) const;
    void unlock(uint32_t byte) const;
    /// By another opening.
    bool is_locked(uint32_t byte) const;

    /// The link exists for as long as some opening keeps it. This process's settings become the
    /// link's if it has any, or is the first.
    void keep() const;
    /// By another opening.
    bool is_kept() const { return is_locked(keepers); }

private:
    static constexpr uint32_t keepers = 1;

    bool set_lock(uint32_t byte, short type) const;

    Fd file_;
    Mapping memory_;
};

}  // namespace softdpu::device::link
