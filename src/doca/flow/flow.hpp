// The library's state between doca_flow_init and doca_flow_destroy.
#pragma once

#include <unordered_map>

#include "doca/flow/geneve_parsers.hpp"
#include "doca/flow/port.hpp"

namespace softdpu::doca {

class Flow final : public fabric::DeviceJob {
public:
    static void begin(const FlowSettings& settings);
    static void end();

    /// Refuses unless Flow is initialised.
    static Flow& get();
    /// Null unless it is.
    static Flow* find();

    explicit Flow(const FlowSettings& settings)
        : settings(settings), shared(settings.shared_counts, settings.rss_key) {}

    FlowPort& start_port(const FlowPortConfig& config, const FlowRelease& release);
    void stop_port(FlowPort& port);
    /// Reports a manager that is about to stop before its representors.
    void check_stop(const FlowPort& port) const;
    doca_flow_port* switch_of(const FlowPort* port) const;

    /// Connection tracking is initialised and destroyed by calls of its own.
    void start_tracking(const CtSettings& given);
    void stop_tracking() { tracking_.reset(); }
    bool tracks() const { return tracking_.has_value(); }
    /// Refuses unless it `tracks`.
    const CtSettings& tracking() const;

    /// Pipes or entries have been added. Needs Flow's lock, as `ports` does.
    void changed();
    /// Null if the pipe has been destroyed. Needs the lock too.
    FlowPipe* owner_of(const net::Pipe* table) const;
    /// Asks for a look at everything that may have waited too long. Any thread may call it.
    void survey_by(Time when);

    const FlowSettings settings;
    SharedResources shared;
    FlowTarget kernel;
    GeneveParsers parsers;
    std::list<FlowPort> ports;
    std::unordered_map<const net::Pipe*, FlowPipe*> owners;

private:
    Time run(Time now) override;
    Time survey(Time now);
    void check_reachability();

    std::atomic<Time> survey_due_{never};
    Time changed_at_ = never;
    std::optional<CtSettings> tracking_;
    std::shared_ptr<class Inspection> inspection_;
};

}  // namespace softdpu::doca
