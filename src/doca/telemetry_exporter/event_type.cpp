#include "doca/telemetry_exporter/event_type.hpp"

#include <cstring>
#include <set>

#include "diag/json.hpp"
#include "doca/common/object/violation.hpp"
#include "doca/telemetry_exporter/values.hpp"

namespace softdpu::doca::telemetry {
namespace {

template <class T>
constexpr EventType::Scalar number(std::string_view name) {
    return {name, sizeof(T), [](const std::byte* bytes) {
                T value;
                std::memcpy(&value, bytes, sizeof value);
                if constexpr (std::is_floating_point_v<T>) {
                    return json_number(value);
                } else {
                    return std::to_string(value);
                }
            }};
}

std::string json_truth(const std::byte* value) {
    return *value != std::byte{0} ? "true" : "false";
}

constexpr std::array scalars{EventType::Scalar{"bool", 1, json_truth},
                             EventType::Scalar{"char", 1, nullptr},
                             number<short>("short"),
                             number<int>("int"),
                             number<long>("long"),
                             number<long long>("long long"),
                             number<unsigned char>("unsigned char"),
                             number<unsigned short>("unsigned short"),
                             number<unsigned>("unsigned int"),
                             number<unsigned long>("unsigned long"),
                             number<unsigned long long>("unsigned long long"),
                             number<float>("float"),
                             number<double>("double"),
                             number<int8_t>("int8_t"),
                             number<int16_t>("int16_t"),
                             number<int32_t>("int32_t"),
                             number<int64_t>("int64_t"),
                             number<uint8_t>("uint8_t"),
                             number<uint16_t>("uint16_t"),
                             number<uint32_t>("uint32_t"),
                             number<uint64_t>("uint64_t")};

}  // namespace

EventType::EventType(std::string name, const Type& type) : name_(std::move(name)) {
    std::set<std::string> keys;
    for (const Type::Member& member : type.members) {
        const auto* scalar = std::ranges::find(scalars, member.type, &Scalar::name);
        if (scalar == scalars.end()) {
            refuse_argument(
                fmt::format("the field '{}' has the type '{}', which is none of "
                            "DOCA_TELEMETRY_EXPORTER_FIELD_TYPE_*",
                            member.name, member.type));
        }
        // A parser would keep only one of two members with the same name.
        std::string key = diag::json_quoted(member.name);
        for (int copy = 2; !keys.insert(key).second; ++copy)
            key = diag::json_quoted(fmt::format("{}_{}", member.name, copy));
        columns_.push_back({key, scalar, member.length});
        size_ += scalar->size * member.length;
    }
}

std::string EventType::describe(const std::byte* record) const {
    std::string text = fmt::format(R"("type":{},"fields":{{)", diag::json_quoted(name_));
    for (const Column& column : columns_) {
        if (&column != columns_.data()) text += ',';
        text.append(column.key).append(":");
        const Scalar& scalar = *column.scalar;
        if (scalar.json == nullptr) {
            const auto* letters = reinterpret_cast<const char*>(record);
            text += diag::json_quoted({letters, strnlen(letters, column.length)});
        } else if (column.length == 1) {
            text += scalar.json(record);
        } else {
            text += '[';
            for (size_t i = 0; i < column.length; ++i)
                text.append(i == 0 ? "" : ",").append(scalar.json(record + i * scalar.size));
            text += ']';
        }
        record += scalar.size * column.length;
    }
    return text + '}';
}

}  // namespace softdpu::doca::telemetry
