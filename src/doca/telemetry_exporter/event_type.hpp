// The layout of a packed record, as the program describes it.
#pragma once

#include <doca_telemetry_exporter.h>

#include <vector>

#include "doca/common/object/handle.hpp"

namespace softdpu::doca::telemetry {

struct Field {
    using CType = doca_telemetry_exporter_field;

    std::string name;
    std::string type;
    uint16_t length = 1;
    Handle<CType> handle{this};
};

struct Type {
    using CType = doca_telemetry_exporter_type;

    struct Member {
        std::string name;
        std::string type;
        uint16_t length;
    };
    std::vector<Member> members;
    Handle<CType> handle{this};
};

/// A type that has been checked, and given a name.
class EventType {
public:
    /// Refuses a field whose type is unknown.
    EventType(std::string name, const Type& type);

    const std::string& name() const { return name_; }
    size_t size() const { return size_; }
    /// The members of a line's JSON object.
    std::string describe(const std::byte* record) const;

    struct Scalar {
        std::string_view name;
        size_t size;
        std::string (*json)(const std::byte* value);  ///< Null for text.
    };

private:
    struct Column {
        std::string key;
        const Scalar* scalar;
        uint16_t length;
    };

    std::string name_;
    std::vector<Column> columns_;
    size_t size_ = 0;
};

}  // namespace softdpu::doca::telemetry
