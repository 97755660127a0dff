// A benchmark is a row: our figure beside a peer's, taken in turns in the same run.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/bytes.hpp"
#include "base/wait.hpp"

namespace softdpu::bench {

/// Takes one figure, in the row's unit. It runs in a process and a lab of its own, in an empty
/// directory, on the host side with checks off unless `variables` say otherwise.
struct Measure {
    std::string name;
    std::function<double()> take;
    std::vector<std::string> variables{};
};

/// Bounds on our median divided by the peer's. 0 is no bound.
struct Target {
    double at_least = 0;
    double at_most = 0;
};

struct Row {
    std::string unit;
    Measure ours;
    Measure peer;
    Target target{};
};

/// A static one of these adds its rows to the run.
struct Rows {
    explicit Rows(std::vector<Row> (*make)()) noexcept;
};

/// Microseconds for one `step`, over a third of a second and after a warm-up.
template <class Step>
double microseconds_each(Step step) {
    const auto run_for = [&](Duration length) {
        const Time start = Clock::now();
        uint64_t count = 0;
        for (uint64_t batch = 1; Clock::now() - start < length;
             count += batch, batch += batch / 8 + 1) {
            for (uint64_t i = 0; i < batch; ++i) step();
        }
        return std::chrono::duration<double, std::micro>(Clock::now() - start).count() /
               static_cast<double>(count);
    };
    run_for(50ms);
    return run_for(330ms);
}

/// The number that the first group of `pattern` matches in `text`. Throws if there is none.
double figure_in(const std::string& text, const std::string& pattern);

}  // namespace softdpu::bench
