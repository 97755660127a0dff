#include "support/shell.hpp"

namespace softdpu::test {
namespace {

using testing::ContainsRegex;

std::string caps(const Command& arguments, const Command& options = {}) {
    return output_of(run(Command{"doca_caps"} + arguments, options));
}

TEST(DocaCaps, ListsTheDevicesOfItsSide) {
    const std::string shown = caps({"--list-devs", "-p", "3b:00.1"}, {"--pci", "3b:00.0"});
    EXPECT_THAT(shown, ContainsRegex("^PCI: 0000:3b:00.1\n {8}ibdev_name +mlx5_1\n"));
    EXPECT_THAT(shown, ContainsRegex("GID.3. +0000:0000:0000:0000:0000:ffff:7f5d:0002\n$"));
    EXPECT_EQ(run({"doca_caps", "-p", "99:00.0"}).status, 1);
    EXPECT_EQ(run({"doca_caps", "--list"}).status, 2);
}

TEST(DocaCaps, OnlyTheDpuHasRepresentors) {
    EXPECT_EQ(caps({"--list-rep-devs"}), "PCI: 0000:b1:00.0\nPCI: 0000:b1:00.1\n");
    EXPECT_THAT(caps({"--list-rep-devs"}, {"--side", "dpu", "--check", "strict"}),
                ContainsRegex("\n {8}representor-PCI: 0000:b1:00.0\n {12}pci_func_type +PF\n"));
}

TEST(DocaCaps, CapabilitiesAreThoseOfTheChosenCardAndRelease) {
    EXPECT_THAT(caps({"--lib", "dpa"}), ContainsRegex("dpa +supported"));
    EXPECT_THAT(caps({"--lib", "dpa"}, {"--card", "bluefield-2"}),
                ContainsRegex("dpa +unsupported"));
    for (const char* card : {"any", "connectx-7"}) {
        EXPECT_THAT(caps({}, {"--card", card, "--check", "strict"}),
                    testing::AllOf(ContainsRegex("\n    rdma\n"), Not(HasSubstr("softdpu"))));
    }
    EXPECT_THAT(caps({"--list-libs"}),
                ContainsRegex("\napsh +not installed\n.*\ndma +installed\n"));
    EXPECT_THAT(caps({"--version"}, {"--api", "3.2"}), HasSubstr("3.2.2023"));
}

}  // namespace
}  // namespace softdpu::test
