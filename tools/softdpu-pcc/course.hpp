// The link's history as means over each interval.
#pragma once

#include <limits>
#include <string>
#include <vector>

#include "device/link/link_file.hpp"

namespace softdpu::cli {

/// Microseconds since the history began.
struct Period {
    double from = 0;
    double to = std::numeric_limits<double>::infinity();
};

struct Course {
    struct Flow {
        uint32_t number = 0;
        int32_t pid = 0;
        uint32_t queue_pair = 0;
        std::string from;
        std::string to;
        std::vector<double> rate{};  ///< That its algorithm allowed, in Gb/s.
        std::vector<double> carried{};
        uint64_t bytes = 0;
    };
    struct Queue {
        std::string port;
        std::vector<double> depth{};  ///< In bytes.
        double mean_depth = 0;
        double used = 0;
    };

    /// It has the intervals that lie within `period`. Throws if there are none.
    Course(const device::link::History& history, Period period);

    double microseconds() const { return times.back() - times.front(); }
    double gigabits(const Flow& flow) const {
        return static_cast<double>(flow.bytes) * 8e-3 / microseconds();
    }
    /// Jain's index of the flows that sent a whole burst, so not of those that only set things up.
    /// It is 1 if all sent the same.
    double fairness() const;

    std::string as_text() const;
    std::string as_json() const;
    std::string as_csv() const;

    lab::Link settings;
    uint32_t flows_left_out = 0;
    std::vector<double> times;  ///< The ends of the intervals: one more than there are of those.
    std::vector<Flow> flows;
    std::vector<Queue> queues;
};

}  // namespace softdpu::cli
