#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>

#include "fabric/local/peers.hpp"
#include "fabric/local/socket.hpp"
#include "support/comch.hpp"
#include "support/shell.hpp"

namespace softdpu::test {
namespace {

void export_until_told(const Channel& parent) {
    const Card card;
    const Memory memory(card, "data", pci_access);
    const void* bytes = nullptr;
    size_t length = 0;
    if (doca_mmap_export_pci(memory.mmap, card.dev, &bytes, &length) != DOCA_SUCCESS) {
        return parent.send(*take_findings().begin());
    }
    parent.send(as_text(bytes, length));
    parent.receive_or_end();
}

TEST(Labs, DoNotSeeEachOther) {
    const Card card;
    const Comch server(card);
    const Memory memory(card, "data", pci_access);
    Child stranger(
        [](const Channel& parent) {
            const Card own_card;
            EXPECT_THROW(Comch{own_card}, std::runtime_error);
            EXPECT_FINDINGS("peer-not-found");
            EXPECT_THROW(Memory(own_card, Imported{parent.receive()}), std::runtime_error);
            EXPECT_THAT(await_finding("descriptor-invalid"), HasSubstr("lab"));
        },
        {"SOFTDPU_LAB=other"});
    stranger.send(memory.export_pci());
    EXPECT_EQ(stranger.finish(), 0);
}

TEST(Labs, ArePrivateAndRefuseADirectoryThatIsNot) {
    const std::string root = scratch_directory();
    const std::vector<std::string> variables{"SOFTDPU_RUNTIME_DIR=" + root};
    EXPECT_NE(Child(export_until_told, variables).receive(), "config-invalid");
    EXPECT_EQ(std::filesystem::status(root + "/softdpu/default").permissions(),
              std::filesystem::perms::owner_all);

    ASSERT_EQ(chmod((root + "/softdpu/default").c_str(), 0770), 0);
    EXPECT_EQ(Child(export_until_told, variables).receive(), "config-invalid");
}

TEST(Labs, OfAnotherFormatAreRefusedUntilTheyAreReset) {
    const std::vector<std::string> variables{"SOFTDPU_LAB=later"};
    const std::string lab = environment("SOFTDPU_RUNTIME_DIR") + "/softdpu/later";
    Child(export_until_told, variables).receive();
    std::filesystem::remove(lab + "/format");
    std::filesystem::create_symlink("7", lab + "/format");

    EXPECT_EQ(Child(export_until_told, variables).receive(), "config-invalid");
    EXPECT_THAT(softdpu({"status", "--lab", "later"}).output, HasSubstr("has format 7"));
    output_of(softdpu({"reset", "--lab", "later"}));
    EXPECT_NE(Child(export_until_told, variables).receive(), "config-invalid");
}

TEST(Labs, TellAProcessOfAnotherProtocolWhichOneTheySpeak) {
    const Fd socket = fabric::connect_to(fabric::join_lab().socket_path(fabric::self().id()));
    ASSERT_TRUE(fabric::send_message(socket, {.version = 7}));
    EXPECT_THAT(await_finding("config-invalid"), HasSubstr("uses SoftDPU protocol 7"));
    fabric::Received answer;
    eventually([&] {
        answer = fabric::receive_message(socket);
        return answer.state == fabric::Received::State::message;
    });
    EXPECT_EQ(answer.message.version, fabric::protocol_version);
    EXPECT_FALSE(answer.files.arena);
}

TEST(Labs, RefuseAnotherUser) {
    if (geteuid() != 0) GTEST_SKIP() << "becoming another user needs root";
    const Child owner(export_until_told);
    Child intruder([](const Channel& parent) {
        ASSERT_EQ(seteuid(65534), 0);
        const Card card;
        EXPECT_THROW(Memory(card, Imported{parent.receive()}), std::runtime_error);
        EXPECT_EQ(take_findings().size(), 1);
        ASSERT_EQ(seteuid(0), 0);
    });
    intruder.send(owner.receive());
    EXPECT_EQ(intruder.finish(), 0);
}

TEST(Labs, RefuseOneProcessTooManyAndAdmitItOnceAnotherDies) {
    const std::vector<std::string> variables{
        "SOFTDPU_LAB=small", "SOFTDPU_CONFIG=" + write_file(scratch_directory() + "/lab.toml",
                                                            "limits.lab_processes = 1")};
    Child first(export_until_told, variables);
    first.receive();
    EXPECT_EQ(Child(export_until_told, variables).receive(), "limit-exceeded");
    first.kill();
    EXPECT_NE(Child(export_until_told, variables).receive(), "limit-exceeded");
}

TEST(Labs, AWaitForAStoppedProcessIsExplained) {
    Child owner(export_until_told);
    Child user(
        [](const Channel& parent) {
            const Card card;
            Memory theirs(card, Imported{parent.receive()});
            Memory copy(card, "....");
            Dma dma(card);
            parent.meet();
            parent.meet();
            const Op& read = dma.post(theirs.source(), copy.destination());
            await_finding("peer-stopped");
            parent.meet();
            OK(card.wait(read));
            EXPECT_EQ(copy.contents(), "data");
        },
        {"SOFTDPU_ROUTES=owner"});
    user.send(owner.receive());
    user.meet();
    ::kill(owner.pid(), SIGSTOP);
    waitpid(owner.pid(), nullptr, WUNTRACED);
    user.meet();
    user.meet();
    ::kill(owner.pid(), SIGCONT);
    EXPECT_EQ(user.finish(), 0);
}

}  // namespace
}  // namespace softdpu::test
