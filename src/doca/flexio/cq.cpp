#include "doca/flexio/cq.hpp"

#include "base/guarded.hpp"
#include "diag/rules/dpa.hpp"
#include "diag/rules/verbs.hpp"

namespace softdpu::doca::flexio {
namespace {

using device::mlx5::Cqe;

constexpr uint64_t cqe_bytes = sizeof(Cqe::Bytes);

std::shared_ptr<ThreadRunner> thread_of(const Process& process, const flexio_cq_attr& attributes) {
    if (attributes.element_type == FLEXIO_CQ_ELEMENT_TYPE_NON_DPA_CQ) return nullptr;
    if (attributes.element_type != FLEXIO_CQ_ELEMENT_TYPE_DPA_THREAD)
        refuse_unsupported("a completion queue that leads to an event queue");
    const auto* handler = find<EventHandler, flexio_thread>(address_of(attributes.thread));
    if (handler == nullptr) detail::refuse_handle(address_of(attributes.thread), "flexio_thread");
    if (&handler->process != &process) refuse_argument("the thread belongs to another process");
    return handler->runner;
}

Cq& cq_of(const Process& process, uint32_t number) {
    Cq* cq = Directory<Cq>::find(number);
    if (cq == nullptr || &cq->process != &process)
        refuse_argument(fmt::format("the process has no completion queue {:#x}", number));
    return *cq;
}

}  // namespace

uint64_t queue_memory(Process& process, const flexio_qmem& memory, uint64_t bytes,
                      uint64_t alignment, const char* name) {
    if (memory.memtype != FLEXIO_MEMTYPE_DPA) refuse_unsupported("rings in the host's memory");
    if (memory.daddr % alignment != 0) {
        refuse_argument(
            fmt::format("{} at {:#x} is not aligned to {} bytes", name, memory.daddr, alignment));
    }
    try {
        process.healthy_program().before_mapping({memory.daddr, bytes});
    } catch (const Violation& violation) {
        throw Violation(violation.rule(), violation.error(),
                        fmt::format("{}: {}", name, violation.what()));
    }
    return memory.daddr;
}

Cq::Cq(Process& process, const flexio_cq_attr& attributes)
    : Part(process),
      entries_(1U << in_range(attributes.log_cq_depth, 0, 22, "log_cq_depth")),
      ring_(queue_memory(process, attributes.cq_ring_qmem, entries_ * cqe_bytes, cqe_bytes,
                         "the ring")),
      record_(queue_memory(process, {.daddr = attributes.cq_dbr_daddr}, 4, 4, "the record")),
      always_armed_(attributes.always_armed),
      ignores_overrun_(attributes.overrun_ignore),
      thread_(thread_of(process, attributes)),
      armed_(!attributes.no_arm || always_armed_),
      watchdog_(
          [this]() -> std::optional<uint64_t> {
              if (armed_ || unread() == 0 || thread_->state().finished) return std::nullopt;
              // A handler that is running now may yet go to sleep.
              return neglected() ? thread_->activations() : device::Watchdog::moving();
          },
          [this]() -> diag::Finding {
              const ThreadRunner::State thread = thread_->state();
              return {.rule = diag::dpa_not_rearmed,
                      .message = fmt::format("{} sleeps, and has left completions unread for a "
                                             "second ({}) in queue {:#x}, which is not armed",
                                             thread.kernel, unread(), number),
                      .site = thread.rescheduled_at != 0 ? thread.rescheduled_at
                                                         : handle.subject().created,
                      .subject = handle.subject(),
                      .fix =
                          "call flexio_dev_cq_arm with the consumer index and the queue's number "
                          "before each flexio_dev_thread_reschedule"};
          }),
      status_(handle.subject(), [this](diag::StatusReport& report) { describe(report); }) {
    if (thread_) thread_->add_queue(armed_);
}

Cq::~Cq() {
    if (thread_) thread_->remove_queue(armed_);
}

void Cq::check_destroyable() const {
    if (users_ != 0) {
        refuse_state(handle.subject(), fmt::format("{} queues still complete to it", users_.load()),
                     DOCA_ERROR_IN_USE);
    }
}

Cq::User::User(const Process& process, uint32_t number) : cq_(cq_of(process, number)) {
    ++cq_.users_;
}

uint32_t Cq::unread() const {
    uint32_t word = 0;
    const bool read = guarded::run(
        [&] { word = __atomic_load_n(pointer_to<uint32_t>(record_), __ATOMIC_ACQUIRE); });
    return read ? (produced_ - device::byte_swapped(word)) & index_mask : 0;
}

// A handler that another queue wakes may well leave the reports of its own sends until then.
bool Cq::neglected() const {
    if (!thread_ || armed_ || unread() == 0) return false;
    const ThreadRunner::State thread = thread_->state();
    return thread.asleep && (receives_ || !thread.has_armed_queue);
}

void Cq::check_preset() const {
    constexpr uint8_t invalid_kind = 0xf;
    uint8_t last = 1;
    std::ignore = guarded::move(&last, pointer_to(ring_ + entries_ * cqe_bytes - 1), 1);
    if ((last & 1) != 0 || last >> 4 == invalid_kind) return;
    diag::report({diag::argument_invalid,
                  "the ring's entries begin with the owner bit 0, and so look like completions",
                  handle.subject().created, handle.subject(), diag::Severity::warning,
                  "preset the owner bit of every entry to 1, with mlx5dv_set_cqe_owner",
                  "the handler takes entries that the card has not written"});
}

// The flushes that follow an error have had their finding.
void Cq::report_overrun(const Cqe& lost) {
    overrun_ = true;
    if (lost.syndrome == device::mlx5::Syndrome::flushed) return;
    diag::report({.rule = diag::verbs_queue_overrun,
                  .message = fmt::format("a completion of queue {:#x} is lost: by its record, the "
                                         "{} entries of its completion queue are all unread",
                                         lost.queue_pair, entries_),
                  .site = handle.subject().created,
                  .subject = handle.subject(),
                  .fix =
                      "call flexio_dev_dbr_cq_set_ci as the kernel takes entries, and ask for no "
                      "completions that it does not take"});
}

// Several are encoded before any is copied, since a copy of fresh fields waits for their stores.
void Cq::write(uint32_t index, std::span<const Cqe> entries) const {
    std::array<Cqe::Bytes, 32> encoded;
    while (!entries.empty()) {
        const size_t count = std::min(entries.size(), encoded.size());
        for (uint32_t i = 0; i < count; ++i)
            new (&encoded[i])
                Cqe::Bytes(entries[i].encode((index + i) >> std::countr_zero(entries_)));
        for (const Cqe::Bytes& bytes : std::span(encoded).first(count)) {
            auto* place = pointer_to<uint8_t>(ring_ + (index++ & (entries_ - 1)) * cqe_bytes);
            std::memcpy(place, bytes.data(), cqe_bytes - 1);
            __atomic_store_n(place + cqe_bytes - 1, static_cast<uint8_t>(bytes.back()),
                             __ATOMIC_RELEASE);
        }
        entries = entries.subspan(count);
    }
}

void Cq::add(std::span<const Cqe> entries) {
    std::unique_lock lock(lock_);
    if (overrun_) return;
    const uint32_t produced = produced_;
    if (produced == 0 && thread_ && diag::checking()) check_preset();
    const size_t room = ignores_overrun_ ? entries.size() : entries_ - std::min(unread(), entries_);
    if (room < entries.size()) report_overrun(entries[room]);
    entries = entries.first(std::min(room, entries.size()));
    if (entries.empty()) return;
    if (entries.front().kind != Cqe::Kind::request) receives_ = true;
    produced_ = produced + static_cast<uint32_t>(entries.size());
    std::ignore = guarded::run([&] { write(produced, entries); });
    if (!thread_) return;
    const bool fires = armed_.load(std::memory_order_relaxed);
    armed_.store(always_armed_, std::memory_order_relaxed);
    lock.unlock();
    if (fires) thread_->trigger();
    watchdog_.wake();
}

void Cq::arm(uint32_t consumed) {
    if (!thread_) return;
    std::unique_lock lock(lock_);
    const bool behind = ((produced_ - consumed) & index_mask) != 0;
    armed_.store(!behind || always_armed_, std::memory_order_relaxed);
    lock.unlock();
    watchdog_.wait_ended();
    if (behind) thread_->trigger();
}

void Cq::describe(diag::StatusReport& report) const {
    report.count("number", number);
    report.count("completions", produced_);
    report.count("unread", unread());
    if (thread_) report.text("armed", armed_ ? "yes" : "no");
    if (overrun_) report.line("it has overrun, and takes no more");
    if (!neglected()) return;
    const ThreadRunner::State thread = thread_->state();
    report.waits_for(fmt::format("flexio_dev_cq_arm: {} sleeps without it", thread.kernel),
                     thread.rescheduled_at);
}

}  // namespace softdpu::doca::flexio
