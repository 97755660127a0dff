#include "verbs/doorbells.hpp"

#include <sys/prctl.h>

#include "base/fork.hpp"
#include "base/threads.hpp"
#include "fabric/device_thread.hpp"
#include "verbs/context.hpp"

namespace softdpu::verbs {

class DoorbellThread {
public:
    DoorbellThread() {
        closures_->observe_closures();
        start_thread("softdpu-rings", [this] { run(); });
    }

    void add(RecordReader& reader, std::initializer_list<RingMemory> records) {
        const std::unique_lock lock = interrupt();
        readers_.push_back(&reader);
        for (const RingMemory& memory : records) {
            const Record record{memory.address(), &reader, device::byte_swapped(memory.word(0, 0))};
            if (memory.needs_copier()) {
                gpu_records_.emplace_back(record, memory);
            } else {
                records_.push_back(record);
            }
        }
        stir();
    }

    void remove(const RecordReader& reader) {
        const std::unique_lock lock = interrupt();
        std::erase(readers_, &reader);
        std::erase_if(records_, [&](const Record& record) { return record.reader == &reader; });
        std::erase_if(gpu_records_, [&](const auto& each) { return each.first.reader == &reader; });
    }

    void poll_now() {
        const std::unique_lock lock = interrupt();
        poll_records();
    }

    void review_all() {
        review_all_ = true;
        review_at({});
    }

    void review_at(Time when) {
        for (Time due = review_due_; when < due;) {
            if (!review_due_.compare_exchange_weak(due, when)) continue;
            if (when < Clock::now() + longest_nap) stir();
            return;
        }
    }

    void stir() {
        if (stirred_.load() == 0 && stirred_.exchange(1) == 0 && napping_) futex_wake(stirred_);
    }

    uint64_t round() const { return round_; }

private:
    /// This bounds both an idle program's cost, and the delay of its next hand-built request.
    static constexpr Duration longest_nap = 10ms;

    struct Record {
        uint64_t address;
        RecordReader* reader;
        uint32_t seen;
    };

    /// A peer that breaks a connection announces it as a closure.
    class Closures final : public fabric::DeviceJob {
    public:
        explicit Closures(DoorbellThread& thread) : thread_(thread) {}

    private:
        Time run(Time /*now*/) override { return dismissed; }
        void on_closure() override { thread_.review_all(); }

        DoorbellThread& thread_;
    };

    // A mutex is not fair, and a busy thread takes this one again at once.
    std::unique_lock<std::mutex> interrupt() {
        ++interruptions_;
        std::unique_lock lock(mutex_);
        --interruptions_;
        return lock;
    }

    [[noreturn]] void run() {
        prctl(PR_SET_TIMERSLACK, 1000);
        Time busy_at = Clock::now();
        for (;;) {
            const bool stirred = stirred_.exchange(0) != 0;
            bool by_hand = false;
            bool has_records = true;
            try {
                for (Backoff polite; interruptions_ != 0;) polite.pause();
                const std::lock_guard lock(mutex_);
                by_hand = poll_records();
                review();
                has_records = !readers_.empty();
            } catch (const std::exception& error) {
                diag::report({diag::system_failure, error.what(), 0});
            }
            const Time now = Clock::now();
            if (by_hand || stirred) busy_at = now;
            // It neither spins nor yields. The programs that it serves poll on every core, and only
            // a thread that has slept gets one of those at once.
            napping_ = true;
            futex_wait(stirred_, 0,
                       has_records ? std::clamp<Duration>((now - busy_at) / 4, 10us, longest_nap)
                                   : forever);
            napping_ = false;
        }
    }

    bool poll_records() {
        ++round_;
        bool by_hand = false;
        for (size_t next = 0; next < records_.size(); ++next) {
            const bool readable = guarded::run([&] {
                for (; next < records_.size(); ++next) {
                    Record& record = records_[next];
                    const uint32_t word =
                        __atomic_load_n(pointer_to<uint32_t>(record.address), __ATOMIC_ACQUIRE);
                    if (word == record.seen) continue;
                    record.seen = word;
                    return;
                }
            });
            if (readable && next < records_.size())
                by_hand |= records_[next].reader->record_changed(records_[next].address);
        }
        for (auto& [record, memory] : gpu_records_) {
            uint32_t word = 0;
            if (memory.read(0, &word, sizeof word) && std::exchange(record.seen, word) != word)
                by_hand |= record.reader->record_changed(record.address);
        }
        return by_hand;
    }

    void review() {
        if (review_due_.load() == never) return;
        const Time now = Clock::now();
        if (now < review_due_.load()) return;
        review_due_ = never;
        const bool all = review_all_.exchange(false);
        for (RecordReader* reader : readers_) {
            const Time due = reader->review_due_;
            if (!all && now < due) {
                review_at(due);
                continue;
            }
            reader->review_due_ = never;
            reader->review(now);
        }
    }

    std::mutex mutex_;
    std::vector<RecordReader*> readers_;
    std::vector<Record> records_;
    std::vector<std::pair<Record, RingMemory>> gpu_records_;
    uint64_t round_ = 1;
    std::shared_ptr<Closures> closures_ = std::make_shared<Closures>(*this);
    std::atomic<Time> review_due_{never};
    std::atomic<bool> review_all_{false};
    std::atomic<unsigned> interruptions_{0};
    std::atomic<uint32_t> stirred_{0};
    std::atomic<bool> napping_{false};
};

namespace {
PerProcess<DoorbellThread> doorbell_thread;
}

void RecordReader::start_reading(std::initializer_list<RingMemory> records) {
    doorbell_thread.get().add(*this, records);
}

void RecordReader::stop_reading() {
    doorbell_thread.get().remove(*this);
}

void RecordReader::review_at(Time when) {
    for (Time due = review_due_; when < due;) {
        if (review_due_.compare_exchange_weak(due, when))
            return doorbell_thread.get().review_at(when);
    }
}

void expect_doorbells() {
    doorbell_thread.get().stir();
}

void answer_doorbells() {
    if (DoorbellThread* thread = doorbell_thread.find()) thread->poll_now();
}

void review_all_queues() {
    doorbell_thread.get().review_all();
}

uint64_t polling_round() {
    return doorbell_thread.get().round();
}

DoorbellPage::DoorbellPage(Context& context)
    : Object(context, kind),
      // Programs take the number 0 for a failure.
      index_(static_cast<uint32_t>(
          std::find(context.page_handles.begin() + 1, context.page_handles.end(), 0U) -
          context.page_handles.begin())) {
    if (index_ == Context::doorbell_pages) {
        throw Refusal(ENOMEM, diag::limit_exceeded,
                      fmt::format("this context already has {} doorbell pages", index_ - 1));
    }
    context.page_handles[index_] = handle();
}

DoorbellPage::~DoorbellPage() {
    context.page_handles[index_] = 0;
}

std::byte* DoorbellPage::registers() const {
    return context.doorbell_page(index_);
}

// Each register has two halves, and a store to one begins with a queue pair's number, so it is not
// 0. The answer is kept in the page, since queue pairs share that.
uint64_t last_rung(std::byte* page) {
    const auto word_at = [&](uint32_t offset) {
        return std::atomic_ref(*reinterpret_cast<uint64_t*>(page + offset));
    };
    const std::atomic_ref round = word_at(DoorbellPage::first_register - sizeof(uint64_t));
    for (uint32_t offset = DoorbellPage::first_register; offset < DoorbellPage::bytes;
         offset += DoorbellPage::register_bytes / 2) {
        if (word_at(offset).load(std::memory_order_relaxed) == 0) continue;
        word_at(offset).exchange(0);
        round = polling_round();
    }
    return round;
}

}  // namespace softdpu::verbs
