#include "support/memory_model.hpp"

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <list>
#include <random>
#include <thread>

#include "base/bytes.hpp"
#include "base/os.hpp"
#include "base/subprocess.hpp"

namespace softdpu::test {
namespace {

/// The descriptor of an mmap follows it. The answer is the hash of the range afterwards.
struct Order {
    uint64_t offset;
    uint64_t length;
    uint32_t writes;  ///< Each has the next seed, and is read back.
    uint32_t seed;
};

std::string await_message(Comch& comch) {
    comch.card.progress_until([&] {
        return !comch.messages.empty() || comch.disconnections != 0 ||
               comch.state() != DOCA_CTX_STATE_RUNNING;
    });
    if (comch.messages.empty()) throw std::runtime_error("the peer has gone");
    return comch.next_message();
}

class Block {
public:
    enum class Kind { heap, anonymous, shared, count };

    Block(Kind kind, size_t size) : kind(kind), model(size, 0) {
        if (kind == Kind::anonymous) mapping_ = Mapping::anonymous(size);
        if (kind == Kind::shared) file_ = make_memory_file("block", size);
        if (kind == Kind::shared) mapping_ = Mapping::shared(file_.get(), 0, size);
        bytes = kind == Kind::heap ? static_cast<char*>(std::calloc(size, 1))
                                   : reinterpret_cast<char*>(mapping_.data());
    }
    Block(const Block&) = delete;
    // The memory goes before its mmaps, as it may while no work is in flight.
    ~Block() {
        if (kind == Kind::heap) std::free(bytes);
    }

    bool agrees() const { return std::string_view(bytes, model.size()) == model; }

    Kind kind;
    std::string model;
    char* bytes;
    std::list<Memory> mmaps;

private:
    Fd file_;
    Mapping mapping_;
};

class Owner {
public:
    Owner(Comch& peer, unsigned seed) : peer_(peer), random_(seed) {}

    /// Returns the name of what it did.
    const char* step() {
        if (blocks_.size() < 2 || (blocks_.size() < 5 && draw(10) == 0)) {
            blocks_.emplace_back(static_cast<Block::Kind>(draw(size_t(Block::Kind::count))),
                                 1 + draw(size_t{1} << (12 + draw(10))));
            return "allocating";
        }
        const auto block = std::next(blocks_.begin(), draw(blocks_.size()));
        switch (draw(block->mmaps.empty() ? 1 : 12)) {
            case 0: export_part(*block); return "an export";
            case 1: block->mmaps.erase(any_mmap(*block)); return "a destroy";
            case 2: blocks_.erase(block); return "freeing";
            case 3: resize_or_drop_pages(*block); return "realloc or madvise";
            case 4: fork_and_scribble(); return "a fork";
            case 5: write_from_a_thread(*block); return "a thread's write";
            case 6: have_peer_work(*block, 0); return "a peer's read";
            default: have_peer_work(*block, 1 + draw(4)); return "a peer's writes";
        }
    }

    bool agrees() const { return std::ranges::all_of(blocks_, &Block::agrees); }

private:
    size_t draw(size_t limit) { return random_() % limit; }

    Range any_part(size_t size) {
        const size_t begin = draw(2) * draw(size);
        return {begin, size - begin - draw(2) * draw(size - begin)};
    }

    std::list<Memory>::iterator any_mmap(Block& block) {
        return std::next(block.mmaps.begin(), draw(block.mmaps.size()));
    }

    void export_part(Block& block) {
        const Range part = any_part(block.model.size());
        block.mmaps.emplace_back(peer_.card, block.bytes + part.begin, part.length, pci_access)
            .export_pci();
    }

    void resize_or_drop_pages(Block& block) {
        if (block.kind == Block::Kind::heap) {
            const size_t before = block.model.size();
            constexpr size_t longest_dma = 2 * MiB;  // The peer copies a part with one task.
            block.model.resize(1 + draw(std::min(2 * before, longest_dma)));
            // NOLINTNEXTLINE(bugprone-suspicious-realloc-usage)
            block.bytes = static_cast<char*>(std::realloc(block.bytes, block.model.size()));
            if (block.model.size() > before)
                std::memset(block.bytes + before, 0, block.model.size() - before);
            return block.mmaps.clear();
        }
        const Range part = any_part(align_up(block.model.size(), page_size()) / page_size());
        const Range pages{part.begin * page_size(), part.length * page_size()};
        checked(madvise(block.bytes + pages.begin, pages.length, MADV_DONTNEED), "drop pages");
        if (block.kind == Block::Kind::anonymous) {
            std::fill(block.model.begin() + pages.begin,
                      block.model.begin() + std::min(pages.end(), block.model.size()), 0);
        }
    }

    void fork_and_scribble() {
        const pid_t child = checked(fork(), "fork");
        if (child == 0) {
            const bool inherited = agrees();
            for (Block& block : blocks_) {
                if (block.kind != Block::Kind::shared)
                    std::memset(block.bytes, '!', block.model.size());
            }
            _exit(inherited ? 0 : 1);
        }
        if (wait_for_exit(child) != 0) throw WrongBytes("a forked child saw other bytes");
    }

    void write_from_a_thread(Block& block) {
        const Range part = any_part(block.model.size());
        const std::string bytes = pattern(part.length, random_());
        block.model.replace(part.begin, part.length, bytes);
        std::thread([&] { bytes.copy(block.bytes + part.begin, part.length); }).join();
    }

    // Meanwhile, overlapping mmaps come and go.
    void have_peer_work(Block& block, uint32_t writes) {
        const Memory& target = *any_mmap(block);
        const Range part = any_part(target.size);
        const Order order{part.begin, part.length, writes, static_cast<uint32_t>(random_())};
        // Its last answer and its death may have come during one wait.
        if (peer_.state() != DOCA_CTX_STATE_RUNNING) throw std::runtime_error("the peer has gone");
        OK(peer_.card.wait(peer_.send(as_text(&order, sizeof order) + target.export_pci())));
        for (size_t count = draw(20); count != 0; --count) {
            export_part(block);
            block.mmaps.pop_back();
        }
        const size_t offset = target.data - block.bytes + part.begin;
        if (writes != 0)
            block.model.replace(offset, part.length, pattern(part.length, order.seed + writes));
        if (await_message(peer_) != std::to_string(hash(block.model.substr(offset, part.length))))
            throw WrongBytes("the peer read other bytes");
    }

    Comch& peer_;
    std::mt19937 random_;
    std::list<Block> blocks_;
};

}  // namespace

void use_memory_at_random(Comch& peer, unsigned seed, int steps) {
    Owner owner(peer, seed);
    for (int step = 0; step < steps; ++step) {
        const char* deed = owner.step();
        if (!owner.agrees())
            throw WrongBytes(fmt::format("seed {}, step {}: wrong after {}", seed, step, deed));
    }
}

void reach_into_memory(Comch& owner, Dma& dma) {
    const std::string message = await_message(owner);
    Order order{};
    message.copy(reinterpret_cast<char*>(&order), sizeof order);
    Memory theirs(owner.card, Imported{message.substr(sizeof order)});
    Memory seen(owner.card, std::string(order.length, 0));
    for (uint32_t write = std::min(order.writes, 1U); write <= order.writes; ++write) {
        Memory bytes(owner.card, pattern(order.length, order.seed + write));
        if (write != 0)
            OK(dma.copy(bytes.source(), theirs.destination(order.offset, order.length)));
        OK(dma.copy(theirs.source(order.offset, order.length), seen.destination()));
        if (write != 0 && seen.contents() != bytes.contents()) throw WrongBytes("a write was lost");
    }
    OK(owner.card.wait(owner.send(std::to_string(hash(seen.contents())))));
}

}  // namespace softdpu::test
