#include "softdpu-pcc/plot.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace softdpu::cli {
namespace {

constexpr double left = 64;
constexpr double width = 620;
/// Okabe and Ito's, which colour-blind readers can tell apart.
constexpr std::array colours{"#0072b2", "#e69f00", "#009e73", "#cc79a7",
                             "#d55e00", "#56b4e9", "#000000"};

struct Line {
    std::string label;
    const std::vector<double>* values;
};

/// 1, 2 or 5 times a power of ten, which cuts `range` into at most `most` parts.
double tick_for(double range, double most) {
    const double power = std::pow(10, std::floor(std::log10(range / most)));
    for (const double factor : {1, 2, 5}) {
        if (factor * power * most >= range) return factor * power;
    }
    return 10 * power;
}

class Panel {
public:
    Panel(const std::vector<double>& times, double top, double height)
        : times_(times), top_(top), height_(height) {}

    /// The axis shows each value divided by `unit`.
    std::string draw(const char* title, const std::vector<Line>& lines, double unit) {
        for (const Line& line : lines) most_ = std::max(most_, std::ranges::max(*line.values));
        const double tick = tick_for(most_ = std::max(most_, unit / 1000), 5);
        most_ = tick * std::ceil(most_ / tick - 1e-9);

        add_text(left, top_ - 10, R"(font-weight="bold")", title);
        for (int i = 0; i * tick <= most_ * 1.001; ++i) {
            add_rule(left, y(i * tick), left + width, y(i * tick));
            add_text(left - 8, y(i * tick) + 4, R"(text-anchor="end")",
                     fmt::format("{:g}", i * tick / unit));
        }
        const double step = tick_for(times_.back() - times_.front(), 10);
        for (int i = 0;; ++i) {
            const double time = (std::ceil(times_.front() / step) + i) * step;
            if (time > times_.back()) break;
            add_rule(x(time), top_, x(time), y(0));
            add_text(x(time), y(0) + 16, R"(text-anchor="middle")",
                     fmt::format("{:g}", time / 1000));
        }
        for (size_t i = 0; i < lines.size(); ++i) add_line(lines[i], i);
        if (lines.size() > colours.size())
            add_label(colours.size(), "#000000",
                      fmt::format("and {} more", lines.size() - colours.size()));
        return svg_;
    }

private:
    double x(double time) const {
        return left + width * (time - times_.front()) / (times_.back() - times_.front());
    }
    double y(double value) const { return top_ + height_ * (1 - value / most_); }

    void add_text(double at_x, double at_y, std::string_view style, std::string_view text) {
        svg_ +=
            fmt::format("<text x=\"{:.1f}\" y=\"{:.1f}\" {}>{}</text>\n", at_x, at_y, style, text);
    }
    void add_rule(double from_x, double from_y, double to_x, double to_y) {
        svg_ += fmt::format("<path d=\"M{:.1f} {:.1f}L{:.1f} {:.1f}\" stroke=\"#ddd\"/>\n", from_x,
                            from_y, to_x, to_y);
    }
    void add_label(size_t row, const char* colour, std::string_view text) {
        add_text(left + width + 12, top_ + 10 + 16 * static_cast<double>(row),
                 fmt::format("fill=\"{}\"", colour), text);
    }
    void add_line(const Line& line, size_t index) {
        const char* colour = colours[index % colours.size()];
        svg_ +=
            fmt::format(R"(<polyline fill="none" stroke="{}" stroke-width="1.3" points=")", colour);
        for (size_t i = 0; i < line.values->size(); ++i)
            svg_ += fmt::format("{:.1f},{:.1f} ", x((times_[i] + times_[i + 1]) / 2),
                                y((*line.values)[i]));
        svg_ += "\"/>\n";
        if (index < colours.size()) add_label(index, colour, line.label);
    }

    const std::vector<double>& times_;
    double top_;
    double height_;
    double most_ = 0;
    std::string svg_;
};

}  // namespace

std::string plot(const Course& course) {
    std::vector<Line> rates;
    for (const Course::Flow& flow : course.flows)
        rates.push_back({fmt::format("flow {}", flow.number), &flow.rate});
    std::vector<Line> depths;
    for (const Course::Queue& queue : course.queues) depths.push_back({queue.port, &queue.depth});
    return fmt::format(
        R"(<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 800 480" font-family="sans-serif" font-size="12">
<rect width="800" height="480" fill="#fff"/>
{}{}<text x="{}" y="470" text-anchor="middle">Virtual milliseconds, on SoftDPU's model of a {} Gb/s link</text>
</svg>
)",
        Panel(course.times, 32, 220).draw("Rate of each flow, Gb/s", rates, 1),
        Panel(course.times, 304, 126).draw("Depth of each queue, kB", depths, 1000),
        left + width / 2, course.settings.gigabits);
}

}  // namespace softdpu::cli
