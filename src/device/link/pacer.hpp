// The sender's half of the link: which of a queue pair's requests have been carried.
#pragma once

#include "device/link/link_file.hpp"

namespace softdpu::device::link {

/// This process's place in the link's file.
class Member {
public:
    /// Null unless the lab has a link now.
    static std::unique_ptr<Member> join();
    Member(std::unique_ptr<LinkFile> file, uint32_t number);

    bool link_exists() const { return file_->is_kept(); }
    SharedLink& link() const { return file_->link(); }
    /// It rings when some request of this process has been carried.
    Bell& bell() const { return link().members[number_]; }
    /// Null if the link has no room for it.
    SharedFlow* open_flow(const Ends& ends) const;

private:
    std::unique_ptr<LinkFile> file_;
    uint32_t number_;
};

/// For one queue pair, under its lock.
class Pacer {
public:
    /// Null if the link has no room for it.
    static std::shared_ptr<Pacer> open(const Member& member, const Ends& ends);
    Pacer(const Member& member, const Ends& ends, SharedFlow& flow);
    Pacer(const Pacer&) = delete;
    ~Pacer();

    /// Gives the link a request. Those that fetch their bytes come the other way.
    void post(uint64_t bytes, bool fetches);
    /// How many more of the oldest requests have been carried. Call `executed` after them.
    size_t take_carried();
    /// Returns whether there are yet more.
    bool executed();

private:
    struct Request {
        SharedFlow* flow;
        uint64_t end;
    };

    bool oldest_is_carried();
    void publish();

    const Member& member_;
    Ends ends_;
    std::array<SharedFlow*, 2> flows_;  ///< Outwards, and from the first fetch on, inwards.
    Ring<Request> requests_;
    size_t window_ = 0;  ///< The most requests that the program has had out lately.
    uint32_t give_ups_ = 0;
};

}  // namespace softdpu::device::link
