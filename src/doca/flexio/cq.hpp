// A completion queue whose ring and record lie in the heap.
//
// We write an entry, and its last byte last; we never initialise the ring. The kernel counts the
// entries that it has taken in the record's first word. It arms the queue by a call, which takes
// the same lock as adding entries does, so no wake-up is lost between the two.
#pragma once

#include "device/format/mlx5_cqe.hpp"
#include "doca/flexio/threads.hpp"

namespace softdpu::doca::flexio {

/// Checks `bytes` of a ring or a record, and lets the card's queues use them. Returns the address.
uint64_t queue_memory(Process& process, const flexio_qmem& memory, uint64_t bytes,
                      uint64_t alignment, const char* name);

class Cq final : public Part {
public:
    using CType = flexio_cq;
    static constexpr Numbers numbers{"completion queues", 0x1000, 0x4000};

    Cq(Process& process, const flexio_cq_attr& attributes);
    ~Cq() override;
    void check_destroyable() const;

    /// Held by each queue that completes here.
    class User {
    public:
        /// Refuses a number that is not of a completion queue of `process`.
        User(const Process& process, uint32_t number);
        User(const User&) = delete;
        User& operator=(const User&) = delete;
        ~User() { --cq_.users_; }

        /// From any thread.
        void add(std::span<const device::mlx5::Cqe> entries) const { cq_.add(entries); }

    private:
        Cq& cq_;
    };

    void arm(uint32_t consumed);

    const uint32_t number = Directory<Cq>::draw();
    Handle<CType> handle{this};

private:
    static constexpr uint32_t index_mask = 0xff'ffff;

    void add(std::span<const device::mlx5::Cqe> entries);
    void write(uint32_t index, std::span<const device::mlx5::Cqe> entries) const;
    uint32_t unread() const;
    void check_preset() const;
    void report_overrun(const device::mlx5::Cqe& lost);
    bool neglected() const;
    void describe(diag::StatusReport& report) const;

    const uint32_t entries_;
    const uint64_t ring_;
    const uint64_t record_;
    const bool always_armed_;
    const bool ignores_overrun_;
    const std::shared_ptr<ThreadRunner> thread_;
    std::atomic<unsigned> users_{0};

    SpinLock lock_;
    Relaxed<uint32_t> produced_;
    Relaxed<bool> overrun_;
    Relaxed<bool> receives_;  ///< It has had more than the reports of the process's own sends.
    std::atomic<bool> armed_;

    device::Watchdog watchdog_;
    diag::StatusEntry status_;
    Directory<Cq>::Listing listing_{*this};
};

}  // namespace softdpu::doca::flexio
