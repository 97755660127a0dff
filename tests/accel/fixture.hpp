#pragma once

#include <rapidcheck.h>

#include <fstream>
#include <optional>

#include "accel/accelerators.hpp"
#include "support/accessors.hpp"
#include "support/shell.hpp"
#include "support/test.hpp"

namespace softdpu::test {

inline std::string from_hex(std::string_view hex) {
    std::string bytes;
    for (size_t i = 0; i + 1 < hex.size(); i += 2) {
        bytes += static_cast<char>(std::stoi(std::string(hex.substr(i, 2)), nullptr, 16));
    }
    return bytes;
}

/// Draws a number for a property, from the whole range at every size.
inline size_t any_from(size_t least, size_t most) {
    return *rc::gen::resize(100, rc::gen::inRange(least, most + 1));
}

class Accelerated : public InScratch {
protected:
    using Make = std::function<doca_task*(const doca_buf* from, doca_buf* to)>;

    /// The result of a task over `input`, or nothing if it fails. Both buffers are lists of
    /// `pieces`, and the bytes on both sides of the destination must survive.
    std::optional<std::string> result_of(Accelerator& context, const std::string& input,
                                         size_t room, const Make& make) {
        const std::string fence(64, '#');
        Memory from(card, input + fence);
        Memory to(card, fence + std::string(room, '.') + fence);
        std::vector<doca_buf*> sources;
        std::vector<doca_buf*> destinations;
        for (size_t i = 0; i < pieces; ++i) {
            const auto begin = [&](size_t whole) { return whole * i / pieces; };
            const auto length = [&](size_t whole) {
                return whole * (i + 1) / pieces - begin(whole);
            };
            if (length(input.size()) != 0)
                sources.push_back(from.source(begin(input.size()), length(input.size())));
            if (length(room) != 0)
                destinations.push_back(to.destination(fence.size() + begin(room), length(room)));
        }
        const doca_error_t status = context.run(make(
            sources.empty() ? from.destination() : from.chain(sources), to.chain(destinations)));
        size_t produced = 0;
        for (doca_buf* buf : destinations) produced += query(doca_buf_get_data_len, buf);
        left_behind = to.contents().substr(fence.size(), room);
        EXPECT_TRUE(to.contents() == fence + left_behind + fence);
        if (status == DOCA_SUCCESS) return left_behind.substr(0, produced);
        EXPECT_EQ(produced, 0);
        return std::nullopt;
    }

    Card card;
    Memory spare{card, std::string(128, 's')};
    size_t pieces = 1;
    std::string left_behind;  ///< All that the last destination held afterwards.
};

}  // namespace softdpu::test
