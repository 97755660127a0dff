// A virtio driver's memory: its rings, and the FUSE requests in them.
#include <cstdlib>
#include <cstring>

#include "doca/devemu/virtio/fuse_frame.hpp"

using namespace softdpu;
using namespace softdpu::virtio;

namespace {

constexpr uint16_t ring_size = 4;
constexpr lab::VirtioQueueSetting setting{
    .descriptors = 16, .available = 0, .used = 512, .size = ring_size};

class FlatMemory final : public DriverMemory {
public:
    /// Two sound chains, one of them indirect, with the same request. Each pair of bytes of the
    /// input then changes one byte of that, since few inputs would get so far by themselves.
    explicit FlatMemory(std::span<const uint8_t> input) {
        constexpr uint16_t has_next = 1, writable = 2, indirect = 4;
        const Descriptor request{128, 80, has_next, 1}, reply{1024, 64, writable, 0};
        put(setting.available, std::array<uint16_t, 4>{0, 2, 0, 2});
        put(setting.descriptors, std::array{request, reply, Descriptor{80, 32, indirect, 0}});
        put(80, std::array{request, reply});
        constexpr std::array<uint32_t, 5> opcodes{FUSE_READ, FUSE_INIT, FUSE_BATCH_FORGET,
                                                  FUSE_GETXATTR, FUSE_SETXATTR};
        put(request.address, fuse_in_header{.opcode = opcodes[input.size() % opcodes.size()]});
        for (; input.size() >= 2; input = input.subspan(2)) bytes_[input[0]] = std::byte{input[1]};
    }

    bool holds(Range range) const {
        return Range{0, bytes_.size()}.contains(range.begin, range.length);
    }
    void check(Range range, bool /*writing*/) override {
        if (!holds(range)) throw RingFault("not mapped");
    }
    void read(uint64_t address, std::span<std::byte> into) override {
        check({address, into.size()}, false);
        std::memcpy(into.data(), &bytes_.at(address), into.size());
    }
    void write(uint64_t address, std::span<const std::byte> from) override {
        check({address, from.size()}, true);
        std::memcpy(&bytes_.at(address), from.data(), from.size());
    }

private:
    struct Descriptor {
        uint64_t address;
        uint32_t length;
        uint16_t flags;
        uint16_t next;
    };

    template <class T>
    void put(uint64_t address, const T& value) {
        std::memcpy(&bytes_.at(address), &value, sizeof value);
    }

    std::vector<std::byte> bytes_ = std::vector<std::byte>(2048);
};

void require_sound(const FlatMemory& memory, const Pieces& pieces) {
    uint64_t length = 0;
    for (const Range& range : pieces.ranges()) {
        if (range.length == 0 || !memory.holds(range)) std::abort();
        length += range.length;
    }
    if (length != pieces.length() || pieces.ranges().size() > ring_size) std::abort();
}

void answer(FlatMemory& memory, const Chain& chain) {
    FuseFrame frame;
    frame.open(memory, chain);
    if (frame.in_header.opcode == FUSE_BATCH_FORGET) {
        frame.read_forgotten(memory, chain);
        return;
    }
    const FuseShape shape{frame.in_header.uid % 128, frame.in_header.gid % 256,
                          chain.writable.length() != 0};
    frame.split(memory, chain, shape, frame.in_header.pid);
    require_sound(memory, frame.data_in);
    require_sound(memory, frame.data_out);
    if (!shape.has_reply) return;
    frame.out_header.len = chain.writable.length();
    frame.write_reply(memory, chain);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    FlatMemory memory({data, size});
    try {
        Virtqueue queue(memory, setting, ring_size, size % 8 != 0, size % 3 == 0);
        for (int i = 0; i < 4 * ring_size; ++i) {
            const std::optional<Chain> chain = queue.take();
            if (!chain) break;
            if (chain->head >= ring_size) std::abort();
            require_sound(memory, chain->readable);
            require_sound(memory, chain->writable);
            answer(memory, *chain);
            if (i != 2) queue.give_back(chain->head, chain->writable.length());
        }
    } catch (const RingFault&) {
        return 0;
    }
    return 0;
}
