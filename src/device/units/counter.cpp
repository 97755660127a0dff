#include "device/units/counter.hpp"

#include "base/scope_exit.hpp"
#include "device/observe/explain.hpp"
#include "fabric/local/peers.hpp"

namespace softdpu::device {
namespace {

/// The program may store to a counter in its own memory without telling us.
constexpr Duration plain_memory_poll = 1ms;
/// The owner's death wakes no sleeper.
constexpr Duration owner_check = 200ms;

}  // namespace

bool Condition::met_by(uint64_t counter) const {
    const uint64_t masked = counter & mask;
    switch (test) {
        case Test::greater: return masked > value;
        case Test::at_least: return masked >= value;
        case Test::equal: return masked == value;
        case Test::unequal: break;
    }
    return masked != value;
}

Counter::Counter(diag::Subject subject, uint64_t* word)
    : owner_(fabric::shared_self()), in_table_(word == nullptr) {
    memory_key_ = std::make_unique<MemoryKey>(
        Region{.range = {address_of(word), 8},
               .rights = local_write | rdma_rights | pci_rights,
               .kind = in_table_ ? Region::Kind::cell : Region::Kind::memory,
               .counter = true},
        KeyRecord{.subject = subject});
    key_ = memory_key_->remote_key();
    entry_ = &memory_key_->entry();
    segment_ = {address_of(word), 8, memory_key_->key()};
}

Counter::Counter(diag::Subject subject, const Import& import)
    : owner_(import.owner),
      memory_key_(register_import(import, subject)),
      key_(import.descriptor.key),
      entry_(&key_entry(*owner_, key_)),
      segment_{import.descriptor.range.begin, 8, memory_key_->key()},
      imported_(true),
      in_table_(segment_.address == 0) {}

Status Counter::read(uint64_t& value) {
    const ScopeExit ordered([this] { tsan::acquire(entry_); });
    if (!in_table_) return read_memory(segment_, &value);
    value = entry_->value.load();
    if (entry_->key.load() != key_) return Status::gone;
    return owner_->lost() ? Status::peer_lost : Status::ok;
}

uint64_t Counter::get() {
    uint64_t value = 0;
    require_access(read(value), "reading a sync event", segment_, false);
    return value;
}

void Counter::set(uint64_t value) {
    tsan::release(entry_);
    if (imported_ || !in_table_) {
        return require_access(write_memory(segment_, &value), "setting a sync event", segment_,
                              true);
    }
    entry_->value.store(value);
    changed_here();
}

uint64_t Counter::add(uint64_t addend) {
    tsan::release(entry_);
    const ScopeExit ordered([this] { tsan::acquire(entry_); });
    uint64_t old = 0;
    if (imported_ || !in_table_) {
        require_access(fetch_and_add(segment_, addend, old), "adding to a sync event", segment_,
                       true);
        return old;
    }
    old = entry_->value.fetch_add(addend);
    changed_here();
    return old;
}

// As announce_change, but with no trip through the device thread for our own watches.
void Counter::changed_here() {
    const uint32_t word = wake_sleepers_of(*entry_);
    if ((word & importer_watches) != 0) fabric::kick_peers();
    if ((word & owner_watches) == 0) return;
    const std::lock_guard lock(lock_);
    check_watches();
}

// `pending` while the condition may yet be met. The last value of a counter that has gone still
// counts: its owner may leave as soon as it has set it.
Status Counter::test(Condition condition) {
    const bool interrupted = interrupted_.load();
    const bool lost = owner_->lost();
    const bool revoked = entry_->key.load() != key_;
    uint64_t value = 0;
    Status status = read(value);
    const bool value_known =
        status == Status::ok ||
        (in_table_ && (entry_->key.load() == key_ || entry_->retired.load() == key_));
    if (value_known && condition.met_by(value)) return Status::ok;
    if (interrupted) return Status::interrupted;
    if (in_table_ && !lost && !revoked)
        status = Status::ok;  // It went after we read it: look again.
    return status == Status::ok ? Status::pending : status;
}

Status Counter::wait(Condition condition, const std::function<bool()>& give_up) {
    Status status = Status::pending;
    for (Backoff backoff; (status = test(condition)) == Status::pending && backoff.stay_awake();) {
    }
    while (status == Status::pending) {
        const uint32_t word = entry_->wake.fetch_or(sleeper) | sleeper;
        status = test(condition);
        if (status != Status::pending) break;
        if (give_up && give_up()) return Status::flushed;
        const Duration limit = imported_ ? owner_check : forever;
        (give_up ? futex_wait : futex_wait_cancellably)(entry_->wake, word,
                                                        in_table_ ? limit : plain_memory_poll);
    }
    return status;
}

void Counter::wake_sleepers() {
    announce_change(*owner_, *entry_);
}

void Counter::watch(Condition condition, std::shared_ptr<CompletionQueue> sink,
                    const Completion& completion) {
    const std::lock_guard lock(lock_);
    watches_.push_back({condition, std::move(sink), completion});
    schedule(Clock::now() + 1s);  // Listed before the bit is set, so that no kick can be missed.
    check_watches();
    if (!in_table_ && !watches_.empty()) schedule(Clock::now() + plain_memory_poll);
}

void Counter::check_watches() {
    if (watches_.empty()) return;
    entry_->wake.fetch_or(imported_ ? importer_watches : owner_watches);
    std::erase_if(watches_, [&](Watch& watch) {
        Completion& completion = watch.completion;
        completion.status = test(watch.condition);
        if (completion.status == Status::pending) return false;
        if (completion.status != Status::ok && completion.status != Status::interrupted) {
            diag::report(explain({completion.status, segment_}, "waiting for a sync event", 0));
        }
        watch.sink->complete(completion);
        return true;
    });
}

void Counter::cancel_watches(const std::function<bool(const CompletionQueue&, uint64_t)>& matches) {
    const std::lock_guard lock(lock_);
    std::erase_if(watches_, [&](Watch& watch) {
        if (!matches(*watch.sink, watch.completion.cookie)) return false;
        watch.completion.status = Status::flushed;
        watch.sink->complete(watch.completion);
        return true;
    });
}

Time Counter::run(Time now) {
    const std::unique_lock lock(lock_, std::try_to_lock);
    if (!lock) return now + fabric::lock_retry;
    check_watches();
    if (watches_.empty()) return dismissed;
    return in_table_ ? on_kick : now + plain_memory_poll;
}

void Counter::interrupt() {
    interrupted_ = true;
    wake_sleepers();
    schedule(on_kick);
}

void Counter::close() {
    cancel_watches([](const CompletionQueue&, uint64_t) { return true; });
    interrupted_ = true;
    memory_key_.reset();
    wake_sleepers();
}

}  // namespace softdpu::device
