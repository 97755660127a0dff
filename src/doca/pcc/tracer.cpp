#include "doca/pcc/tracer.hpp"

#include <printf.h>

#include <algorithm>

#include "base/text.hpp"
#include "doca/common/object/violation.hpp"

namespace softdpu::doca::pcc {

void Tracer::set_formats(const char* const* formats) {
    std::vector<std::string> checked;
    for (; *formats != nullptr; ++formats) {
        std::array<int, std::tuple_size_v<decltype(Record::words)>> types{};
        const size_t count = parse_printf_format(*formats, types.size(), types.data());
        if (count > types.size() || !std::ranges::all_of(types, [](int type) {
                return (type & PA_FLAG_PTR) == 0 &&
                       ((type & ~PA_FLAG_MASK) == PA_INT || type == PA_CHAR || type == PA_POINTER);
            })) {
            refuse_argument(
                fmt::format("format {} must convert at most five values, all integers: {}",
                            checked.size(), printable(*formats)));
        }
        checked.emplace_back(*formats);
    }
    formats_ = std::move(checked);
}

void Tracer::set_handler(doca_pcc_trace_callback_t handler, void* context, bool timed) {
    const std::lock_guard lock(handler_mutex_);
    handler_ = {handler, context, timed};
}

bool Tracer::add(uint32_t format, uint64_t nanoseconds, const Arguments& arguments) {
    if (!active) return true;
    const auto [a, b, c, d, e] = arguments;
    records_.push_back({format, sequence_++, 0, {a, b, c, d, e, nanoseconds}});
    const std::lock_guard lock(handler_mutex_);
    return format < formats_.size() || formats_.empty() || handler_.function != nullptr;
}

std::string Tracer::text_of(const Record& record) const {
    if (record.format >= formats_.size()) return {};
    const auto [a, b, c, d, e, time] = record.words;
    std::array<char, 4096> text{};
    std::snprintf(text.data(), text.size(), formats_[record.format].c_str(), a, b, c, d, e,
                  uint64_t{0});
    return text.data();
}

void Tracer::deliver() {
    flush_wanted = false;
    if (records_.empty()) return;
    std::vector<Record> records = std::exchange(records_, {});
    std::unique_lock lock(handler_mutex_);
    const Handler handler = handler_;
    lock.unlock();
    if (handler.function != nullptr) {
        for (Record& record : records) {
            if (handler.timed)
                std::rotate(record.words.begin(), record.words.end() - 1, record.words.end());
            if (!handler.timed) record.words.back() = 0;
        }
        handler.function(handler.context, reinterpret_cast<doca_pcc_bin_report*>(records.data()),
                         static_cast<int>(records.size()));
        return;
    }
    std::string text;
    for (const Record& record : records) text += text_of(record);
    if (buffer_.empty()) return file.write(text);
    buffer_used_ += text.copy(&buffer_[buffer_used_], buffer_.size() - 1 - buffer_used_);
    buffer_[buffer_used_] = '\0';
}

}  // namespace softdpu::doca::pcc
