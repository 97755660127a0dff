#pragma once

#include <list>
#include <utility>

#include "base/wait.hpp"

namespace softdpu::doca {

struct FlowEntry;

/// The time that one call of doca_flow_aging_handle may take.
class AgingQuota {
public:
    /// 0 is no limit.
    explicit AgingQuota(uint64_t microseconds) : microseconds_(microseconds) {}

    /// Asked after each entry, with the number of callbacks so far. The clock costs more than an
    /// entry does, so it is read after a callback, or else for one in 32.
    bool spent(int callbacks) {
        const bool looks = std::exchange(callbacks_, callbacks) != callbacks || ++seen_ % 32 == 0;
        return looks && microseconds_ != 0 &&
               static_cast<uint64_t>((Clock::now() - start) / 1us) >= microseconds_;
    }

    const Time start = Clock::now();

private:
    uint64_t microseconds_;
    unsigned seen_ = 0;
    int callbacks_ = 0;
};

/// The entries of one queue that can age. A cycle visits each once, and may take many calls of
/// doca_flow_aging_handle, between which entries come and go.
class AgingCycle {
public:
    using Place = std::list<FlowEntry*>::iterator;

    AgingCycle() = default;
    AgingCycle(const AgingCycle&) = delete;
    AgingCycle& operator=(const AgingCycle&) = delete;

    Place add(FlowEntry& entry) { return entries_.insert(entries_.end(), &entry); }

    void remove(Place place) {
        if (next_ == place) ++next_;
        entries_.erase(place);
    }

    bool over() const { return next_ == entries_.end(); }
    void restart() { next_ = entries_.begin(); }
    /// The cycle must not be over.
    FlowEntry& next() { return **next_++; }

private:
    std::list<FlowEntry*> entries_;
    Place next_ = entries_.end();
};

}  // namespace softdpu::doca
