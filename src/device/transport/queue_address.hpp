// How libibverbs names a queue pair: by its port and a 24-bit number. DOCA passes keys instead,
// but a number is all that a verbs program can tell its peer.
#pragma once

#include <memory>

#include "device/memory/keys.hpp"
#include "lab/topology.hpp"

namespace softdpu::device {

/// It takes the place of a queue pair's RemoteKey, and has the key's index in the same bits:
///
///     63      48 47   46 45      40 39  32 31 24 23   8 7       0
///     | sequence | service | function | node |  0  | index | process |
///
/// A number is the process's byte and then the index. Each process claims its byte in the lab's
/// directory. `sequence` is a digest of the first packet sequence number, so that two ends which
/// disagree about that do not know each other.
class QueueAddress {
public:
    /// A port, in the 14 bits that an address has for it.
    using Port = uint16_t;
    static Port port_of(const lab::Function& function) {
        return static_cast<Port>((function.side == lab::Side::dpu ? 32 : 0) + function.index) << 8 |
               function.node;
    }

    /// A key's top byte is never 0.
    static constexpr bool is_one(RemoteKey word) { return (word & 0xff00'0000) == 0; }

    explicit constexpr QueueAddress(uint64_t word) : word_(word) {}
    constexpr QueueAddress(Port port, uint32_t number, Service service)
        : word_(uint64_t{static_cast<uint8_t>(service)} << 46 | uint64_t{port} << 32 |
                (number & 0xffff) << 8 | (number >> 16 & 0xff)) {}

    constexpr uint64_t word() const { return word_; }
    constexpr uint32_t number() const { return process() << 16 | key_index(word_); }
    constexpr uint32_t process() const { return word_ & 0xff; }
    constexpr unsigned node() const { return word_ >> 32 & 0xff; }
    constexpr Port port() const { return word_ >> 32 & 0x3fff; }
    constexpr Service service() const { return static_cast<Service>(word_ >> 46 & 3); }

    constexpr QueueAddress from_sequence(uint32_t first) const {
        return QueueAddress(without_sequence().word_ | uint64_t{(first & 0xff'ffff) % 65521} << 48);
    }
    constexpr QueueAddress without_sequence() const { return QueueAddress(word_ << 16 >> 16); }

private:
    uint64_t word_;
};

/// What a datagram shows of its sender, and what its receiver expects to see.
constexpr RemoteKey datagram_source(uint32_t q_key) {
    return uint64_t{1} << 32 | q_key;
}

/// The number of this process's queue pair at `index` of the key table. The first call joins the
/// lab. 0 if other processes of this node hold all the numbers.
uint32_t queue_pair_number(uint16_t index);

/// The process that has the address. If there is none it is this one, which has no such queue pair
/// either. It may wait for the network, so the device thread must not call it.
std::shared_ptr<fabric::Peer> find_owner(QueueAddress address);
/// What `find_owner` last found.
std::shared_ptr<fabric::Peer> known_owner(QueueAddress address);

}  // namespace softdpu::device
