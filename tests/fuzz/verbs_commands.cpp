// What libibverbs and librdmacm send to the kernel. A command may make the device write wherever it
// points, as a real one may, so its addresses are bent into memory of ours.
#include <fcntl.h>
#include <rdma/ib_user_ioctl_cmds.h>
#include <rdma/mlx5-abi.h>
#include <rdma/mlx5_user_ioctl_cmds.h>
#include <rdma/rdma_user_cm.h>
#include <rdma/rdma_user_ioctl_cmds.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cstring>

#include "base/bytes.hpp"
#include "base/os.hpp"
#include "diag/finding.hpp"

namespace {

using namespace softdpu;
using Words = std::array<uint32_t, 96>;

constexpr uint64_t scratch_bytes = 64 * KiB;

/// No ring can reach past the unusable pages that follow it.
std::byte* scratch() {
    static const Mapping memory = Mapping::anonymous(8 * GiB, PROT_NONE);
    static const int opened = mprotect(memory.data(), scratch_bytes, PROT_READ | PROT_WRITE);
    return opened == 0 ? memory.data() : nullptr;
}

void put(Words& words, size_t index, uint64_t value) {
    std::memcpy(&words[index], &value, sizeof value);
}

void bend(Words& words, size_t index) {
    put(words, index, address_of(scratch()) + words[index] * uint64_t{64} % scratch_bytes);
}

class Driver {
public:
    Driver(const uint8_t* data, size_t size) : input_(data, size) {
        std::memset(scratch(), 0, scratch_bytes);
        run(IB_USER_VERBS_CMD_ALLOC_PD, {}, {});
        run(IB_USER_VERBS_CMD_CREATE_CQ, {0, 0, 0, 0, 15, 0, UINT32_MAX}, {0, 0, 100, 0, 64});
        run(IB_USER_VERBS_CMD_CREATE_QP,
            {0, 0, 0, 0, made_[0], made_[1], made_[1], 0, 4, 4, 1, 1, 0, 2 << 8},
            {200, 0, 101, 0, 4, 4, 4});
        if (made_.size() != 3) std::abort();
        while (!input_.empty()) step();
    }
    Driver(const Driver&) = delete;
    ~Driver() {
        for (const int descriptor : descriptors_) close(descriptor);
    }

private:
    /// 0 once the input has run out.
    uint32_t take(size_t bytes) {
        uint32_t value = 0;
        for (; bytes != 0 && !input_.empty(); --bytes, input_ = input_.subspan(1))
            value = value << 8 | input_[0];
        return value;
    }

    /// Mostly small numbers and live handles, which get past the first checks.
    Words words() {
        Words words{};
        for (uint32_t& word : std::span(words).first(take(1) % 31)) {
            word = take(1);
            if (word == 255) {
                word = take(4);
            } else if (word >= 192) {
                word = made_[word % made_.size()];
            }
        }
        return words;
    }

    void step() {
        const auto number = take(1) % 100;
        const Words common = words();
        if (number < 60) return run(number, common, words(), static_cast<uint16_t>(255 - take(1)));
        if (number < 85) return write_to_manager(number - 60, common);
        if (number < 90) return send_method(common);
        if (number < 96) return send_devx(number - 90, common);
        std::memcpy(scratch() + common[0] * uint64_t{64} % (scratch_bytes - sizeof common),
                    &common[1], sizeof common - 4);
    }

    void run(uint32_t number, Words common, Words own, uint16_t length = sizeof(Words)) {
        bend(own, 0);
        bend(own, 2);
        const bool has_user_handle =
            number == IB_USER_VERBS_CMD_CREATE_CQ || number == IB_USER_VERBS_CMD_CREATE_QP;
        if (has_user_handle) put(common, 2, 0);
        if (number == IB_USER_VERBS_CMD_REG_MR) bend(common, 2);
        if (number == IB_USER_VERBS_CMD_REREG_MR) bend(common, 4);
        if (number == IB_USER_VERBS_CMD_REG_MR) put(common, 4, common[4]);
        if (number == IB_USER_VERBS_CMD_REREG_MR) put(common, 6, common[6]);
        Words reply{};
        Words own_reply{};
        const long result =
            call(UVERBS_OBJECT_DEVICE, UVERBS_METHOD_INVOKE_WRITE,
                 {{.attr_id = UVERBS_ATTR_WRITE_CMD, .len = 8, .data = number},
                  {.attr_id = UVERBS_ATTR_CORE_IN, .len = length, .data = address_of(&common)},
                  {.attr_id = UVERBS_ATTR_CORE_OUT, .len = length, .data = address_of(&reply)},
                  {.attr_id = UVERBS_ATTR_UHW_IN, .len = length, .data = address_of(&own)},
                  {.attr_id = UVERBS_ATTR_UHW_OUT, .len = length, .data = address_of(&own_reply)}});
        if (result != 0 || reply[0] == 0) return;
        made_.push_back(reply[0]);
        if (number == IB_USER_VERBS_CMD_GET_CONTEXT ||
            number == IB_USER_VERBS_CMD_CREATE_COMP_CHANNEL)
            descriptors_.push_back(static_cast<int>(reply[0]));
    }

    /// Any method but the one above. Its attributes hold small numbers, or else our addresses.
    void send_method(const Words& words) {
        const auto id = [](uint32_t word) {
            return static_cast<uint16_t>(word % 16 | (word & 16) << 8);
        };
        std::vector<ib_uverbs_attr> attributes;
        for (size_t i = 2; i < 20; i += 3) {
            attributes.push_back({.attr_id = id(words[i]),
                                  .len = static_cast<uint16_t>(words[i + 1] % 256),
                                  .data = words[i + 2] < 64
                                              ? words[i + 2]
                                              : address_of(scratch()) + scratch_bytes - 128});
        }
        if (id(words[0]) != UVERBS_OBJECT_DEVICE || id(words[1]) != UVERBS_METHOD_INVOKE_WRITE)
            call(id(words[0]), id(words[1]), attributes);
    }

    /// A firmware command with a real opcode, whose fields are mostly 0 or live numbers.
    void send_devx(uint32_t kind, const Words& words) {
        static constexpr std::array opcodes{0x100, 0x760, 0x400, 0x500, 0x502, 0x503,
                                            0x504, 0x505, 0x507, 0x50a, 0x50b, 0x50e};
        constexpr uint16_t first = 1U << UVERBS_ID_NS_SHIFT;  // Of methods, and of attributes.
        Words command{};
        Words reply{};
        for (size_t i = 2; i + 1 < 30; i += 2)
            command[words[i] % command.size()] |= htobe32(words[i + 1]);
        command[0] = htobe32(static_cast<uint32_t>(opcodes[words[0] % opcodes.size()]) << 16);
        const auto length = static_cast<uint16_t>(sizeof command - take(1));
        const auto mailbox = [&](int attribute, const Words& bytes) {
            return ib_uverbs_attr{.attr_id = static_cast<uint16_t>(first + attribute),
                                  .len = length,
                                  .data = address_of(&bytes)};
        };
        if (kind == 4) {
            call(MLX5_IB_OBJECT_DEVX, first, {mailbox(0, command), mailbox(1, reply)});
        } else if (kind == 5) {
            call(MLX5_IB_OBJECT_DEVX_UMEM, first,
                 {{.attr_id = first},
                  {.attr_id = first + 1, .data = address_of(scratch())},
                  {.attr_id = first + 2, .data = scratch_bytes},
                  {.attr_id = first + 3},
                  mailbox(4, reply)});
            if (reply[0] != 0) made_.push_back(reply[0]);
        } else {
            call(MLX5_IB_OBJECT_DEVX_OBJ, static_cast<uint16_t>(first + kind),
                 {{.attr_id = first, .data = words[1]}, mailbox(1, command), mailbox(2, reply)});
        }
    }

    long call(uint16_t object, uint16_t method, const std::vector<ib_uverbs_attr>& attributes) {
        const size_t bytes = attributes.size() * sizeof(ib_uverbs_attr);
        const ib_uverbs_ioctl_hdr header{.length = static_cast<uint16_t>(sizeof header + bytes),
                                         .object_id = object,
                                         .method_id = method,
                                         .num_attrs = static_cast<uint16_t>(attributes.size())};
        std::vector<std::byte> whole(header.length);
        std::memcpy(whole.data(), &header, sizeof header);
        std::memcpy(&whole[sizeof header], attributes.data(), bytes);
        return ioctl(descriptors_[0], RDMA_VERBS_IOCTL, whole.data());
    }

    void write_to_manager(uint32_t number, const Words& body) {
        struct {
            rdma_ucm_cmd_hdr header;
            Words body;
        } command{{number, static_cast<uint16_t>(400 - take(2) % 401), 400}, body};
        Words reply{};
        const bool answers =
            number == RDMA_USER_CM_CMD_CREATE_ID || number == RDMA_USER_CM_CMD_DESTROY_ID ||
            number == RDMA_USER_CM_CMD_QUERY || number == RDMA_USER_CM_CMD_INIT_QP_ATTR ||
            number == RDMA_USER_CM_CMD_GET_EVENT || number == RDMA_USER_CM_CMD_MIGRATE_ID ||
            number == RDMA_USER_CM_CMD_SET_OPTION;
        if (answers)
            put(command.body, number == RDMA_USER_CM_CMD_CREATE_ID ? 2 : 0, address_of(&reply));
        command.header.out = sizeof reply;
        if (write(descriptors_[1], &command, sizeof command) > 0 &&
            number == RDMA_USER_CM_CMD_CREATE_ID)
            made_.push_back(reply[0]);
    }

    std::span<const uint8_t> input_;
    std::vector<int> descriptors_{open("/dev/infiniband/uverbs0", O_RDWR),
                                  open("/dev/infiniband/rdma_cm", O_RDWR | O_NONBLOCK)};
    std::vector<uint32_t> made_;
};

}  // namespace

extern "C" int LLVMFuzzerInitialize(int* /*count*/, char*** /*words*/) {
    setenv("SOFTDPU_LAB", "fuzz", 1);
    setenv("SOFTDPU_CHECK", "off", 1);
    diag::divert_findings([](const diag::Finding&) {});
    return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    const Driver driver(data, size);
    return 0;
}
