#include "net/wire/tables.hpp"

#include "base/fork.hpp"
#include "base/grace.hpp"
#include "base/wait.hpp"
#include "fabric/local/peers.hpp"

namespace softdpu::net {
namespace {

struct TableGuards {
    /// A reader opens its section and then loads this; a writer stores it and then looks at the
    /// sections. All four are sequentially consistent, so one of the two sees the other.
    alignas(64) std::atomic<bool> changing{false};

    alignas(64) SpinLock writers;

    /// For readers that cannot leave their section to let a writer by, because it is their
    /// caller's. A writer takes it only once it has stopped waiting for sections.
    SpinLock nested_readers;
};

PerProcess<TableGuards> table_guards;

}  // namespace

TableReading::TableReading() : nested_(grace::inside()) {
    TableGuards& guards = table_guards.get();
    if (nested_) {
        guards.nested_readers.lock();
        return;
    }
    for (grace::enter(); guards.changing.load(); grace::enter()) {
        grace::leave();
        for (Backoff backoff; guards.changing.load(); backoff.pause()) fabric::keep_serving();
    }
}

TableReading::~TableReading() {
    nested_ ? table_guards.get().nested_readers.unlock() : grace::leave();
}

TableChange::TableChange() {
    TableGuards& guards = table_guards.get();
    guards.writers.lock();
    guards.changing = true;
    grace::wait();
    guards.nested_readers.lock();
}

TableChange::~TableChange() {
    TableGuards& guards = table_guards.get();
    guards.nested_readers.unlock();
    guards.changing.store(false, std::memory_order_release);
    guards.writers.unlock();
}

}  // namespace softdpu::net
