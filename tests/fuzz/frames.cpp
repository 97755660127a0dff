// Any bytes as a frame, through the parser and every kind of action.
#include "net/pipeline/actions.hpp"
#include "net/pipeline/rss.hpp"
#include "net/pipeline/segmentation.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
    using namespace softdpu::net;
    static Frame frame;
    if (size < min_frame || size > 4096) return 0;
    frame.view({bytes, size});
    for (uint8_t layer = 0; layer < static_cast<uint8_t>(Layer::meta); ++layer) {
        const bool facts =
            layer < 2 * static_cast<uint8_t>(Layer::inner) &&
            layer % static_cast<uint8_t>(Layer::inner) == static_cast<uint8_t>(Layer::facts);
        const uint8_t* found =
            frame.find(Field{.layer = static_cast<Layer>(layer), .size = 2, .option = 0x010701});
        if (!facts && found != nullptr && (found < frame.data() || found + 2 > frame.data() + size))
            __builtin_trap();
    }
    Rss{.inner = UINT32_MAX}.hash(frame);

    // Whatever was filled in must then verify.
    frame.fill_checksums(true, true);
    frame.verify_checksums();
    const Facts found = frame.facts();
    if (found.l3_ok != 0 && found.l3_checksum_ok == 0) __builtin_trap();
    if (found.l4_ok != 0 && found.fragmented == 0 && found.l4 <= Facts::udp &&
        found.l4_checksum_ok == 0)
        __builtin_trap();

    std::vector<uint8_t> header(42);
    header[12] = 8;
    header[14] = 0x45;
    const std::array<Action, 5> actions{
        action::PopVlan{}, action::Set{{Layer::ip4, 0}, bytes[0], 0xff},
        action::Wrap{std::make_shared<Wrapping>(Wrapping{header, false, 14, 34, 0, 23})},
        action::Unwrap{std::make_shared<std::vector<uint8_t>>(14)}, action::PushVlan{0x81000001}};
    for (size_t first = 0; first < actions.size(); ++first) {
        frame.view({bytes, size});
        apply(std::span(actions).subspan(first), frame, nullptr);
    }
    make_segment(frame, {bytes, size / 2}, {bytes, size}, 0, 1 + bytes[1]);
    return 0;
}
