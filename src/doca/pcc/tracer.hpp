// A program's trace records, on their way from its device code to the host.
#pragma once

#include <doca_pcc.h>

#include <array>
#include <atomic>
#include <mutex>
#include <span>
#include <vector>

#include "doca/dpa/device_output.hpp"

namespace softdpu::doca::pcc {

class Tracer {
public:
    using Arguments = std::array<uint64_t, 5>;

    /// Refuses a format that converts anything but integers, or too many.
    void set_formats(const char* const* formats);
    /// With `timed`, the records have the layout of release 3.4.
    void set_handler(doca_pcc_trace_callback_t handler, void* context, bool timed);
    void set_buffer(std::span<char> buffer) {
        buffer_ = buffer;
        buffer_used_ = 0;
    }
    std::span<char> buffer() const { return buffer_; }

    // The device program's lock guards these.
    /// False if the host has given formats, and none has this index.
    bool add(uint32_t format, uint64_t nanoseconds, const Arguments& arguments);
    bool is_due() const { return flush_wanted || records_.size() >= 512; }
    /// Outside device code, because it may call the host's handler.
    void deliver();

    bool flush_wanted = false;
    std::atomic<bool> active{true};
    DeviceOutput file;

private:
    struct Record {
        uint32_t format;
        uint32_t sequence;
        uint64_t thread;
        std::array<uint64_t, 6> words;
    };
    struct Handler {
        doca_pcc_trace_callback_t function = nullptr;
        void* context = nullptr;
        bool timed = false;
    };

    std::string text_of(const Record& record) const;

    std::vector<std::string> formats_;
    std::vector<Record> records_;
    uint32_t sequence_ = 0;
    std::span<char> buffer_;
    size_t buffer_used_ = 0;
    std::mutex handler_mutex_;
    Handler handler_;
};

}  // namespace softdpu::doca::pcc
