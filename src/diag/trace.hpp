// The timeline behind --trace, in the Trace Event format that Perfetto opens. All of a lab's
// processes add to one file.
//
//     trace::Span span("frame", "send");
//     if (span) span.detail("bytes", length);
//     request.arrow = trace::depart();     // and later, inside another span:
//     trace::arrive(request.arrow);
#pragma once

#include <string_view>

#include "diag/switches.hpp"

namespace softdpu::diag::trace {

/// Joins two spans of this process. 0 is none.
using Arrow = uint32_t;

namespace detail {
Arrow new_arrow();
void arrow_end(char phase, uint64_t id, bool shared);
}  // namespace detail

/// A stretch of the calling thread's time, from its construction to its destruction.
class Span {
public:
    /// Both may be any text.
    Span(const char* category, const char* name) {
        if (on(tracing)) begin(category, name);
    }
    Span(const Span&) = delete;
    Span& operator=(const Span&) = delete;
    ~Span() {
        if (event_ != nullptr) end();
    }

    explicit operator bool() const { return event_ != nullptr; }
    /// Only if the span is true.
    void detail(std::string_view name, uint64_t value);
    void detail(std::string_view name, std::string_view value);

private:
    struct Event;
    void begin(const char* category, const char* name);
    void end() noexcept;

    Event* event_ = nullptr;
};

inline void instant(const char* category, const char* name) {
    const Span span(category, name);
}

/// The value from now on of a track that Perfetto draws as a graph. Only while tracing.
void counter(std::string_view name, uint64_t value);

/// Starts an arrow at the span that the calling thread is in.
inline Arrow depart() {
    return on(tracing) ? detail::new_arrow() : 0;
}

/// Ends an arrow at the span that the calling thread is in.
inline void arrive(Arrow arrow) {
    if (arrow != 0) detail::arrow_end('f', arrow, false);
}

/// The same between processes, for an `id` that both can work out and no other arrow has.
inline void depart_for(uint64_t id) {
    if (on(tracing)) detail::arrow_end('s', id, true);
}
inline void arrive_from(uint64_t id) {
    if (on(tracing)) detail::arrow_end('f', id, true);
}

/// Writes out what has been recorded. It also happens at exit, and when enough has gathered.
void flush();

}  // namespace softdpu::diag::trace
