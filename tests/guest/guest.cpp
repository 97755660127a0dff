// Linux's own drivers on the examples. A boot takes seconds, so few tests have one.
#include <pty.h>

#include "support/shell.hpp"

namespace softdpu::test {
namespace {

namespace fs = std::filesystem;

/// It only turns a hang into a failure.
const Command patient_guest{softdpu_tool, "guest", "--timeout", "400"};

constexpr const char* first_boot = R"sh(
    set -e
    mkdir /shared
    mount -t virtiofs tag /shared
    echo "theirs $(md5sum </shared/theirs)"
    head -c 1500001 /dev/urandom >/tmp/ours
    echo "ours $(md5sum </tmp/ours)"
    mkdir /shared/folder
    cp /tmp/ours /shared/draft
    mv /shared/draft /shared/folder/before
    umount /shared

    function=$(basename "$(realpath /sys/bus/virtio/drivers/virtiofs/virtio*/..)")
    echo "$function" >/sys/bus/pci/drivers/virtio-pci/unbind
    echo "$function" >/sys/bus/pci/drivers/virtio-pci/bind
    mount -t virtiofs tag /shared
    echo "rebound $(md5sum </shared/theirs)" $(ls /shared)
    cp /tmp/ours /shared/folder/after

    mke2fs /dev/nvme0n1 >/dev/null
    mount /dev/nvme0n1 /mnt
    cp /shared/theirs /tmp/ours /mnt
    sync
    echo 1 >/sys/class/nvme/nvme0/reset_controller
    echo 3 >/proc/sys/vm/drop_caches
    echo "reset $(md5sum </mnt/theirs)"

    tac /tmp/ours | tee /shared/flushed >/mnt/flushed
    sync
    while dd if=/dev/zero of=/mnt/unflushed bs=1M count=8 oflag=direct conv=notrunc 2>/dev/null; do
        echo writing
    done)sh";

constexpr const char* second_boot = R"sh(
    mount -o ro /dev/nvme0n1 /mnt
    cat /mnt/theirs /mnt/ours /mnt/flushed -
    printf '<%s>' "$@" >/dev/stderr
    cat added >&2
    ls /sys/class/net >&2
    sleep 1000 &
    exit 7)sh";

std::string checksum(const std::string& path) {
    return output_of(capture({"md5sum", path})).substr(0, 32);
}

class Guest : public InScratch {
protected:
    void plug_in_drive() {
        drive.emplace(Command{sdk + "/bin/softdpu-nvme", "disk"}, strict).await_line("plugged in");
    }

    /// Runs the verb with a script in the place of QEMU. It has the console as $console.
    Captured with_qemu(const std::string& script, const Command& options = {}) const {
        write_file("qemu-system-x86_64", R"sh(#!/bin/bash
            for word; do case $word in socket,id=console,*) console=${word##*=};; esac; done
            )sh" + script);
        fs::permissions("qemu-system-x86_64", fs::perms::owner_all);
        return capture(Command{softdpu_tool, "guest"} + options + Command{"--", "true"},
                       {.variables = {"PATH=" + here + ":" + environment("PATH")}});
    }

    const std::vector<std::string> strict{"SOFTDPU_CHECK=strict"};
    std::optional<Program> drive;
};

TEST_F(Guest, LinuxKeepsFilesOnBothExamplesThroughResetsAKillAndANewBoot) {
    fs::create_directory("served");
    write_file("served/theirs", pattern(3 * MiB + 1));
    fs::resize_file(write_file("disk", ""), 32 * MiB);
    plug_in_drive();
    Program server({sdk + "/bin/softdpu-virtiofs", "served", "tag"}, strict);
    server.await_line("plugged in");
    {
        Program guest(patient_guest + Command{"--", "sh", "-c", first_boot});
        const std::string theirs = checksum("served/theirs");
        EXPECT_THAT(guest.await_line("theirs "), HasSubstr(theirs));
        const std::string ours = guest.await_line("ours ");
        EXPECT_THAT(guest.await_line("rebound "), HasSubstr(theirs + "  - folder theirs"));
        EXPECT_THAT(guest.await_line("reset "), HasSubstr(theirs));
        EXPECT_THAT(ours, HasSubstr(checksum("served/folder/before")));
        EXPECT_THAT(ours, HasSubstr(checksum("served/folder/after")));
        guest.await_line("writing");
        drive->kill();
        EXPECT_THAT(guest.output, Not(HasSubstr("qemu")));
    }
    EXPECT_EQ(server.kill(SIGTERM), 0) << server.output;

    plug_in_drive();
    write_file("input", pattern(100000, 2));
    write_file("added", "a file\n");
    const Captured second =
        capture(Command{"sh", "-c", R"(exec "$@" <input >output)", "sh"} + patient_guest +
                Command{"--add", "added", "--", "sh", "-c", second_boot, "sh", "a  'b\" $(c)\n*",
                        "", "--"});
    EXPECT_EQ(second.status, 7);
    EXPECT_EQ(second.output, "<a  'b\" $(c)\n*><><-->a file\nlo\n");
    EXPECT_TRUE(read_file("output") == read_file("served/theirs") +
                                           read_file("served/folder/after") +
                                           read_file("served/flushed") + read_file("input"));
    EXPECT_EQ(drive->kill(SIGTERM), 0) << drive->output;
}

TEST_F(Guest, ATerminalGetsAShell) {
    int ours = -1, theirs = -1;
    ASSERT_EQ(openpty(&ours, &theirs, nullptr, nullptr, nullptr), 0);
    const Fd terminal(ours);
    const pid_t guest = spawn(patient_guest, {.input = theirs, .output = theirs});
    close(theirs);
    std::string shown;
    for (char letter = 0; !shown.ends_with("# ") && read(ours, &letter, 1) == 1;) shown += letter;
    EXPECT_THAT(shown, Not(HasSubstr("job control")));
    write_all(ours, "test -t 0 && exit 3\n");
    EXPECT_EQ(wait_for_exit(guest), 3);
}

TEST_F(Guest, OneThatHangsIsEnded) {
    const Captured result = with_qemu("exec sleep 1000", {"--timeout", "0.1"});
    EXPECT_EQ(result.status, 124);
    EXPECT_THAT(result.output, HasSubstr("has not started its command"));
}

TEST_F(Guest, OneThatGivesNoStatusHasItsConsoleShownAsText) {
    const Captured result = with_qemu(R"(printf 'Kernel panic\033[2J\r\n' >&$console)");
    EXPECT_EQ(result.status, 125);
    EXPECT_THAT(result.output, HasSubstr("console: Kernel panic"));
    EXPECT_THAT(result.output, Not(HasSubstr("\033")));
}

TEST_F(Guest, WhatIsMissingIsNamed) {
    const auto complaint = [](const Command& options, const std::string& path) {
        const Captured result =
            capture(Command{softdpu_tool, "guest"} + options, {.variables = {"PATH=" + path}});
        EXPECT_EQ(result.status, 2);
        return result.output;
    };
    const std::string path = environment("PATH");
    EXPECT_THAT(complaint({}, here), HasSubstr("the package qemu-system-x86"));
    EXPECT_THAT(complaint({"--kernel", "absent"}, path), HasSubstr("absent"));
    EXPECT_THAT(complaint({"--module", "absent"}, path), HasSubstr("has no module absent"));
    EXPECT_THAT(complaint({"--add", "absent"}, path), HasSubstr("absent is neither"));
    fs::resize_file(write_file("large", ""), GiB);
    EXPECT_THAT(complaint({"--add", "large"}, path), HasSubstr("raise --memory"));
}

}  // namespace
}  // namespace softdpu::test
