// What Linux's VFIO gives any driver, shown on the example drive.
#include <linux/pci_regs.h>
#include <poll.h>
#include <sys/stat.h>

#include "pci/host.hpp"
#include "support/shell.hpp"

namespace softdpu::test {
namespace {

namespace fs = std::filesystem;

class Vfio : public InScratch {
protected:
    Vfio() { drive.await_line("plugged in"); }
    void TearDown() override { EXPECT_EQ(drive.kill(SIGTERM), 0) << drive.output; }

    Program drive{{sdk + "/bin/softdpu-nvme", write_file("disk", std::string(4096, '\0'))}};
};

TEST_F(Vfio, AFunctionIsFoundByEveryWayOfLooking) {
    const fs::path function = fs::path("/sys/bus/pci/devices") / Host::address;
    EXPECT_THAT(list_directory("/sys/bus/pci/devices/"), testing::Contains(Host::address));
    EXPECT_THAT(list_directory("/dev/vfio"), testing::IsSupersetOf({"9000", "vfio"}));
    EXPECT_THAT(list_directory("/sys/kernel/iommu_groups/9000/devices"),
                ElementsAre(Host::address));
    EXPECT_EQ(fs::canonical(function / "iommu_group").filename(), "9000");
    EXPECT_EQ(fs::canonical(function / "driver").filename(), "vfio-pci");
    EXPECT_EQ(fs::canonical(function).filename(), Host::address);
    struct stat about {};
    EXPECT_EQ(fstatat(AT_FDCWD, function.c_str(), &about, 0), 0);
    EXPECT_TRUE(fs::is_character_file("/dev/vfio/9000"));
    EXPECT_EQ(faccessat(AT_FDCWD, "/dev/vfio/9000", R_OK | W_OK, 0), 0);
    EXPECT_FALSE(fs::exists("/dev/vfio/9001"));
    if (!fs::exists("/proc/self/root/sys/bus/pci/devices")) return;
    EXPECT_THAT(list_directory("/sys/bus/pci/devices"),
                testing::IsSupersetOf(list_directory("/proc/self/root/sys/bus/pci/devices")));
}

TEST_F(Vfio, AGroupIsBusyForAsLongAsItOrItsDeviceIsOpen) {
    const auto refusal = [] {
        const int group = open("/dev/vfio/9000", O_RDWR);
        return group >= 0 ? close(group) : errno;
    };
    {
        Host host;
        EXPECT_EQ(refusal(), EBUSY);
        close(std::exchange(host.group, -1));
        EXPECT_EQ(refusal(), EBUSY);
        Child other([](const Channel&) { EXPECT_EQ(open("/dev/vfio/9000", O_RDWR), -1); });
        EXPECT_EQ(other.finish(), 0);
    }
    EXPECT_EQ(refusal(), 0);
}

TEST_F(Vfio, ADeviceIsAFileWithAPositionAndDuplicates) {
    Host host;
    const int copy = fcntl(host.device, F_DUPFD_CLOEXEC, 0);
    const int other = dup(copy);
    close(std::exchange(host.device, other));
    pollfd ready{copy, POLLIN};
    EXPECT_EQ(poll(&ready, 1, 0), 1);
    uint32_t word = 0;
    EXPECT_EQ(lseek(copy, 4, SEEK_SET), 4);
    EXPECT_EQ(read(copy, &word, 4), 4);
    EXPECT_EQ(read(other, &word, 4), 4);
    EXPECT_EQ(word, 0x10400);
    EXPECT_EQ(lseek(copy, 0x24, SEEK_SET), 0x24);
    EXPECT_EQ(write(other, &word, 4), 4);
    EXPECT_EQ(host.at(0x24), word);
    EXPECT_EQ(pread(copy, &word, 4, 0x3ffe), 2);
    EXPECT_EQ(pread(copy, &word, 4, 0x4000), -1);
    close(copy);
}

TEST_F(Vfio, ConfigurationSpaceSizesBarsAndResetsTheFunction) {
    const Host host;
    host.configure(PCI_BASE_ADDRESS_0, UINT32_MAX);
    host.configure(PCI_BASE_ADDRESS_1, UINT32_MAX);
    host.configure(PCI_BASE_ADDRESS_2, UINT32_MAX);
    host.configure(PCI_VENDOR_ID, UINT32_MAX);
    EXPECT_EQ(host.config(PCI_BASE_ADDRESS_0), 0xffffc000 | PCI_BASE_ADDRESS_MEM_TYPE_64);
    EXPECT_EQ(host.config(PCI_BASE_ADDRESS_1), UINT32_MAX);
    EXPECT_EQ(host.config(PCI_BASE_ADDRESS_2), 0);
    EXPECT_EQ(host.config(PCI_VENDOR_ID), 0x5d011234);

    const uint32_t msix = host.capabilities(PCI_CAP_ID_MSIX).at(0);
    EXPECT_EQ(host.config(msix) >> 31, 0);
    const Fd interrupt = host.listen(0);
    EXPECT_EQ(host.config(msix) >> 31, 1);

    const uint32_t control = host.capabilities(PCI_CAP_ID_EXP).at(0) + PCI_EXP_DEVCTL;
    host.at(0x24) = 7;
    host.configure(control, PCI_EXP_DEVCTL_BCR_FLR);
    EXPECT_EQ(host.at(0x24), 0);
    EXPECT_EQ(host.config(control), 0);
}

}  // namespace
}  // namespace softdpu::test
