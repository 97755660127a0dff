#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <thread>

#include "base/subprocess.hpp"
#include "support/confine.hpp"
#include "support/test.hpp"

namespace softdpu::test {
namespace {

constexpr size_t length = 300'001;

/// Exports all but a few bytes at each end, blocks, and then checks what the parent did.
void lend(const Channel& parent, char* bytes) {
    const Card card;
    std::fill_n(bytes, length + 10, '#');
    pattern(length, 1).copy(bytes + 3, length);
    {
        const Memory memory(card, bytes + 3, length, pci_access);
        parent.send(memory.export_pci());
        parent.receive();
    }
    EXPECT_TRUE(std::string(bytes, length + 10) == "###" + pattern(length, 2) + "#######");
}

void lend_heap(const Channel& parent) {
    lend(parent, std::string(length + 10, 0).data());
}

void borrow(Child::Body owner_body) {
    Child owner(owner_body);
    const Card card;
    Memory theirs(card, Imported{owner.receive()});
    Memory before(card, std::string(length, 0));
    Memory after(card, pattern(length, 2));
    Dma dma(card);
    dma.post(theirs.source(), before.destination());
    OK(dma.copy(after.source(), theirs.destination()));
    EXPECT_TRUE(before.contents() == pattern(length, 1));
    owner.send("done");
    EXPECT_EQ(owner.finish(), 0);
}

TEST(ExportedMemory, MayBeOnTheHeap) {
    borrow(lend_heap);
}

TEST(ExportedMemory, MayBeOnTheStack) {
    borrow([](const Channel& parent) { lend(parent, std::array<char, length + 10>().data()); });
}

TEST(ExportedMemory, MayBeStatic) {
    static std::array<char, length + 10> bytes;
    borrow([](const Channel& parent) { lend(parent, bytes.data()); });
}

TEST(ExportedMemory, MayBeAMappedFileWhichGetsTheWrites) {
    borrow([](const Channel& parent) {
        const std::string path =
            write_file(scratch_directory() + "/file", std::string(length + 10, 0));
        const Mapping file = Mapping::shared(Fd(open(path.c_str(), O_RDWR)).get(), 0, length + 10);
        lend(parent, reinterpret_cast<char*>(file.data()));
        EXPECT_TRUE(read_file(path).substr(3, length) == pattern(length, 2));
    });
}

TEST(ExportedMemory, MayBelongToAProgramWithThreads) {
    borrow([](const Channel& parent) { std::thread(lend_heap, std::cref(parent)).join(); });
}

TEST(ExportedMemory, IsReachedWhereSeccompForbidsCopiesBetweenProcesses) {
    Child confined([](const Channel&) {
        forbid_copies_between_processes();
        borrow(lend_heap);
    });
    EXPECT_EQ(confined.finish(), 0);
}

/// Writes a pattern into what `owner` exports, each time that it asks.
void serve_writes(Child& owner) {
    const Card card;
    Memory source(card, pattern(length, 2));
    Dma dma(card);
    while (const auto descriptor = owner.receive_or_end()) {
        Memory theirs(card, Imported{*descriptor});
        OK(dma.copy(source.source(), theirs.destination()));
        owner.send("written");
    }
    EXPECT_EQ(owner.finish(), 0);
}

TEST(ExportedMemory, IsCopiedByAForkAsAnyOtherMemoryIs) {
    Child owner(
        [](const Channel& parent) {
            const Card card;
            const Memory memory(card, pattern(length, 1), pci_access);
            const std::string descriptor = memory.export_pci();
            const pid_t copy = fork();
            if (copy == 0) {
                const bool inherited = std::string_view(memory.data, length)[length / 2] ==
                                       pattern(length, 1)[length / 2];
                std::fill_n(memory.data, length, 'x');
                _exit(inherited ? 0 : 1);
            }
            EXPECT_EQ(wait_for_exit(copy), 0);
            EXPECT_TRUE(memory.contents() == pattern(length, 1));
            parent.send(descriptor);
            parent.receive();
            memory.export_pci();
        },
        {"TSAN_OPTIONS=report_bugs=0"});  // It cannot see the order that the other process keeps.
    serve_writes(owner);
}

TEST(ExportedMemory, MayBeUnmappedAndReusedBeforeItsMmapIsDestroyed) {
    Child owner([](const Channel& parent) {
        const Card card;
        const auto map = [](void* at, int flags) {
            return static_cast<char*>(mmap(at, length, PROT_READ | PROT_WRITE,
                                           MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0));
        };
        char* bytes = map(nullptr, 0);
        for (int round = 0; round < 3; ++round) {
            Memory memory(card, bytes, length, pci_access);
            parent.send(memory.export_pci());
            parent.receive();
            map(bytes, MAP_FIXED);
            bytes[length / 2] = 'n';
            memory.mmap.reset();
            EXPECT_EQ(std::count(bytes, bytes + length, 0), length - 1);
            EXPECT_EQ(bytes[length / 2], 'n');
        }
    });
    serve_writes(owner);
}

TEST(ExportedMemory, IsNeverTouchedOnceItsMmapIsDestroyed) {
    Child owner([](const Channel& parent) {
        const Card card;
        while (parent.receive_or_end()) {
            Memory memory(card, std::string(length, 0), pci_access);
            parent.send(memory.export_pci());
            parent.receive();
            memory.mmap.reset();
            std::fill_n(memory.data, length, 'm');
            parent.receive();
            EXPECT_EQ(std::count(memory.data, memory.data + length, 'm'), length);
        }
    });
    const Card card;
    Memory source(card, pattern(length));
    for (int round = 0; round < 20; ++round) {
        owner.send("export");
        Memory theirs(card, Imported{owner.receive()});
        Dma dma(card);
        OK(dma.copy(source.source(), theirs.destination()));
        owner.send("destroy");
        eventually([&] { return dma.copy(source.source(), theirs.destination()) != DOCA_SUCCESS; });
        EXPECT_FINDINGS("mmap-gone");
        owner.send("look");
    }
    EXPECT_EQ(owner.finish(), 0);
}

TEST(ExportedMemory, RefusesAWriteWithoutTheRightOrOneByteOutside) {
    Child owner([](const Channel& parent) {
        const Card card;
        std::string bytes(length, '.');
        const Memory read_only(card, bytes.data(), length,
                               local_access | DOCA_ACCESS_FLAG_PCI_READ_ONLY);
        const Memory inner(card, bytes.data() + 1, length - 2, pci_access);
        parent.send(read_only.export_pci());
        parent.send(inner.export_pci());
        parent.receive_or_end();
        EXPECT_EQ(std::count(bytes.begin(), bytes.end(), '.'), length);
    });
    const Card card;
    Memory read_only(card, Imported{owner.receive()});
    Memory inner(card, Imported{owner.receive()});
    Memory source(card, pattern(length - 2));
    EXPECT_REFUSED(Dma(card).copy(source.source(), read_only.destination()), DOCA_ERROR_IO_FAILED,
                   "mmap-permission");
    for (char* start : {inner.data - 1, inner.data + 1}) {
        doca_buf* outside = inner.source();
        OK(doca_buf_set_data(outside, start, inner.size));
        EXPECT_REFUSED(Dma(card).copy(outside, source.destination()), DOCA_ERROR_IO_FAILED,
                       "mmap-range");
        OK(doca_buf_set_data(outside, start, 0));
        EXPECT_EQ(Dma(card).copy(source.source(), outside), DOCA_ERROR_IO_FAILED);
        EXPECT_EQ(take_findings().size(), 1);
    }
    EXPECT_TRUE(source.contents() == pattern(length - 2));
    EXPECT_EQ(owner.finish(), 0);
}

TEST(ExportedEvent, IsWrittenAndAwaitedFromBothProcesses) {
    static constexpr auto play = [](doca_sync_event* event, uint64_t first) {
        for (uint64_t turn = first; turn < 400; turn += 2) {
            OK(doca_sync_event_wait_eq(event, turn, UINT64_MAX));
            EXPECT_EQ(query(doca_sync_event_update_add, event, 1), turn);
        }
    };
    Child importer([](const Channel& parent) {
        const Card card;
        const std::string bytes = parent.receive();
        const Own event(query(doca_sync_event_create_from_export, card.dev,
                              reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size()),
                        doca_sync_event_destroy);
        OK(doca_sync_event_start(event));
        play(event, 1);
    });
    const Card card;
    const Own event = started_event(card);
    const uint8_t* bytes = nullptr;
    const size_t size = query(doca_sync_event_export_to_remote_pci, event, card.dev, &bytes);
    importer.send(as_text(bytes, size));
    play(event, 0);
    EXPECT_EQ(importer.finish(), 0);
}

}  // namespace
}  // namespace softdpu::test
