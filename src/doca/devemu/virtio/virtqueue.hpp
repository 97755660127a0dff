// A split virtqueue (virtio 1.2, section 2.7), from the device's side. All of it lies in the
// driver's memory and may change at any time, so each word is copied once and then checked.
//
// The driver owns the descriptors and the available ring, and counts a chain in that ring's index
// after writing it. We own the used ring, and count an entry in its index after writing that.
#pragma once

#include <optional>
#include <stdexcept>
#include <vector>

#include "lab/virtio_function.hpp"

namespace softdpu::virtio {

/// The driver has broken a rule of the ring or of the requests in it.
class RingFault : public std::runtime_error {
    using std::runtime_error::runtime_error;
};

/// The memory that the driver has mapped for the device. A call on any other throws a RingFault.
class DriverMemory {
public:
    virtual void check(Range range, bool writing) = 0;
    virtual void read(uint64_t address, std::span<std::byte> into) = 0;
    virtual void write(uint64_t address, std::span<const std::byte> from) = 0;

protected:
    ~DriverMemory() = default;
};

/// Pieces of the driver's memory, taken as one run of less than 4 GiB.
class Pieces {
public:
    void append(Range range);
    const std::vector<Range>& ranges() const { return ranges_; }
    uint32_t length() const { return length_; }

    /// All but the first `count` bytes.
    Pieces after(uint64_t count) const;

    /// These move the run's first bytes, of which it must have enough.
    void read(DriverMemory& memory, std::span<std::byte> into) const;
    void write(DriverMemory& memory, std::span<const std::byte> from) const;

private:
    std::vector<Range> ranges_;
    uint32_t length_ = 0;
};

struct Chain {
    uint16_t head = 0;
    Pieces readable;
    Pieces writable;
};

class Virtqueue {
public:
    /// One that `resumes` goes on from the used ring's index, and not from 0.
    Virtqueue(DriverMemory& memory, const lab::VirtioQueueSetting& setting, uint16_t max_size,
              bool indirect, bool resumes);

    /// Nothing if the ring is empty.
    std::optional<Chain> take();

    /// Returns whether the driver wants an interrupt.
    bool give_back(uint16_t head, uint32_t written);

    uint16_t next_available() const { return next_available_; }
    uint16_t next_used() const { return next_used_; }
    uint16_t drivers_available() { return read_index(setting_.available); }
    uint16_t drivers_used() { return read_index(setting_.used); }

private:
    struct Descriptor;

    template <class T>
    T read(uint64_t address);
    uint16_t read_index(uint64_t ring);
    void follow_chain(Chain& chain);
    std::vector<Descriptor> read_table(const Descriptor& indirect);
    void add_piece(Chain& chain, const Descriptor& descriptor);

    DriverMemory& memory_;
    lab::VirtioQueueSetting setting_;
    bool indirect_;
    uint16_t known_available_ = 0;
    uint16_t next_available_ = 0;
    uint16_t next_used_ = 0;
    std::vector<bool> held_;  ///< By head.
};

}  // namespace softdpu::virtio
