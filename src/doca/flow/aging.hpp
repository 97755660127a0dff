#pragma once

#include <list>

namespace softdpu::doca {

struct FlowEntry;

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
