#include "base/grace.hpp"

#include <deque>
#include <vector>

#include "base/fork.hpp"
#include "base/wait.hpp"

namespace softdpu::grace {
namespace {

struct alignas(64) Reader {
    std::atomic<uint64_t> steps{0};  // Odd inside a section.
    std::atomic<bool> taken{false};
};

struct Readers {
    std::mutex mutex;
    std::deque<Reader> all;
};

PerProcess<Readers> readers;
constinit thread_local Reader* this_reader = nullptr;
constinit thread_local uint32_t this_reader_epoch = 0;

[[gnu::noinline]] void enrol() {
    struct Release {
        ~Release() { this_reader->taken = false; }
    };
    Readers& list = readers.get();
    const std::lock_guard lock(list.mutex);
    this_reader = nullptr;
    for (Reader& reader : list.all) {
        if (!reader.taken) this_reader = &reader;
    }
    if (this_reader == nullptr) this_reader = &list.all.emplace_back();
    this_reader->taken = true;
    this_reader_epoch = fork_epoch;
    thread_local const Release release;
}

}  // namespace

void enter() {
    if (this_reader_epoch != fork_epoch) enrol();
    this_reader->steps.fetch_add(1);
}

void leave() {
    std::atomic<uint64_t>& steps = this_reader->steps;
    steps.store(steps.load(std::memory_order_relaxed) + 1, std::memory_order_release);
}

bool inside() {
    return this_reader != nullptr && this_reader->steps.load(std::memory_order_relaxed) % 2 == 1;
}

void wait() {
    Readers* list = readers.find();
    if (list == nullptr) return;
    std::vector<Reader*> others;
    {
        const std::lock_guard lock(list->mutex);
        for (Reader& reader : list->all) {
            if (&reader != this_reader) others.push_back(&reader);
        }
    }
    for (Reader* reader : others) {
        const uint64_t seen = reader->steps.load();
        for (Backoff backoff; seen % 2 == 1 && reader->steps.load() == seen;) backoff.pause();
    }
}

}  // namespace softdpu::grace
