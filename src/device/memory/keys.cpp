#include "device/memory/keys.hpp"

#include <fmt/format.h>

#include <random>

#include "base/fork.hpp"
#include "base/guarded.hpp"
#include "base/ring.hpp"
#include "device/memory/gpu_memory.hpp"
#include "fabric/local/peers.hpp"

namespace softdpu::device {
namespace {

// A stale key is recognised, and explained, until this many others have been revoked.
constexpr size_t key_quarantine = 1024;

struct KeyTable {
    struct Item {
        KeyRecord record;
        uint16_t generation = 0;
        Key last = 0;
        pid_t owner = 0;
    };
    static constexpr size_t chunk_size = 64;
    using Chunk = std::array<Item, chunk_size>;

    Item& item(uint32_t index) { return (*chunks[index / chunk_size])[index % chunk_size]; }

    uint32_t take_index() {
        if (used < max_keys && revoked.size() < key_quarantine) {
            if (used % chunk_size == 0) chunks[used / chunk_size] = std::make_unique<Chunk>();
            return used++;
        }
        if (!revoked.empty()) return revoked.take();
        throw diag::Failure(diag::limit_exceeded,
                            fmt::format("this process has {} memory keys, sync events and "
                                        "queues, which is the most it can have",
                                        max_keys));
    }

    std::mutex mutex;
    std::array<std::unique_ptr<Chunk>, max_keys / chunk_size> chunks;
    uint32_t used = 0;
    Ring<uint32_t> revoked;
    std::mt19937 random{static_cast<uint32_t>(random_word())};
};

PerProcess<KeyTable> key_table;

Region on_gpu_if_so(Region region, std::shared_ptr<GpuBlock>& block) {
    if (region.kind != Region::Kind::memory && region.kind != Region::Kind::gpu) return region;
    block = find_gpu_block(region.range.begin + region.location);
    region.kind = block && block->copier ? Region::Kind::gpu : Region::Kind::memory;
    return region;
}

}  // namespace

const KeyRecord& key_record(Key key) {
    return key_table.get().item(key_index(key)).record;
}

KeyHistory key_history(Key key) {
    KeyTable& table = key_table.get();
    const std::lock_guard lock(table.mutex);
    if (key_index(key) >= table.used) return {};
    const KeyTable::Item& item = table.item(key_index(key));
    if (item.last != key) return {};
    const KeyEntry& entry = key_entry(fabric::self(), key);
    return {item.record.subject, entry.region, entry.key != 0, item.owner, item.record.bus};
}

KeyPlace::KeyPlace() {
    const std::lock_guard lock(key_table.get().mutex);
    index_ = static_cast<uint16_t>(key_table.get().take_index());
}

KeyPlace::~KeyPlace() {
    const std::lock_guard lock(key_table.get().mutex);
    key_table.get().revoked.push(index_);
}

MemoryKey::MemoryKey(const Region& region, KeyRecord record, const KeyPlace* place)
    : place_(place) {
    const fabric::Peer& self = fabric::self();
    guarded::prepare();
    const Region placed = on_gpu_if_so(region, record.gpu);
    KeyTable& table = key_table.get();
    const std::lock_guard lock(table.mutex);
    const uint32_t index = place != nullptr ? place->index() : table.take_index();
    KeyTable::Item& item = table.item(index);
    // The generation lies in the top byte and the tag. It begins at random, or two runs of one
    // program would have the same keys, and one could pass for the other's.
    if (item.last == 0) item.generation = static_cast<uint16_t>(table.random());
    if (static_cast<uint8_t>(++item.generation) == 0) ++item.generation;
    item.last = Key{item.generation} << 24 | index << 8 | item.generation >> 8;
    item.owner = record.owner ? record.owner->pid() : 0;
    item.record = std::move(record);
    remote_key_ = uint64_t{std::max<uint32_t>(table.random(), 1)} << 32 | item.last;

    entry_ = &key_entry(self, item.last);
    entry_->retired = 0;
    entry_->address = 0;
    entry_->broken_by = Status::ok;
    entry_->region = placed;
    entry_->state = QueueState::reset;
    entry_->tail = 0;
    entry_->value = 0;
    entry_->key = remote_key_;
}

MemoryKey::~MemoryKey() {
    entry_->retired = remote_key_;
    entry_->key = 0;
    fabric::wait_until_unpinned(remote_key_);

    KeyTable& table = key_table.get();
    KeyRecord released;
    const std::lock_guard lock(table.mutex);
    KeyRecord& record = table.item(key_index(key())).record;
    if (record.owner) record.owner->mappings.forget(record.remote);
    released.subject = record.subject;
    std::swap(record, released);
    if (place_ == nullptr) table.revoked.push(key_index(key()));
}

void MemoryKey::rebind(uint8_t tag, const Region& region) {
    std::shared_ptr<GpuBlock> gpu;
    const Region placed = on_gpu_if_so(region, gpu);
    entry_->key = 0;
    fabric::wait_until_unpinned(remote_key_);

    KeyTable& table = key_table.get();
    const std::lock_guard lock(table.mutex);
    std::swap(table.item(key_index(remote_key_)).record.gpu, gpu);
    const Key key = table.item(key_index(remote_key_)).last = (this->key() & ~0xffU) | tag;
    // Peers cache their mappings under the whole key.
    remote_key_ = uint64_t{std::max<uint32_t>(table.random(), 1)} << 32 | key;
    entry_->region = placed;
    entry_->key = remote_key_;
}

uint32_t wake_sleepers_of(KeyEntry& entry) {
    uint32_t word = entry.wake.load();
    while ((word & wake_bits) != 0 &&
           !entry.wake.compare_exchange_weak(word, (word | wake_bits) + 1)) {
    }
    if ((word & sleeper) != 0) futex_wake(entry.wake);
    return word;
}

void announce_change(const fabric::Peer& owner, KeyEntry& entry) {
    entry.wake.fetch_or(0);  // Orders the change before the look at the bits.
    const uint32_t word = wake_sleepers_of(entry);
    if ((word & (owner_watches | importer_watches)) != 0) {
        owner.kick((word & importer_watches) != 0 ? uint32_t{fabric::news_relay} : 0);
    }
}

std::string describe_rights(uint32_t rights) {
    static constexpr std::array names{"LOCAL_READ_WRITE", "RDMA_READ",     "RDMA_WRITE",
                                      "RDMA_ATOMIC",      "PCI_READ_ONLY", "PCI_READ_WRITE"};
    std::string text;
    for (size_t bit = 0; bit < names.size(); ++bit) {
        if ((rights >> bit & 1U) != 0)
            text += (text.empty() ? "" : " | ") + std::string(names[bit]);
    }
    return text.empty() ? "LOCAL_READ_ONLY" : text;
}

}  // namespace softdpu::device
