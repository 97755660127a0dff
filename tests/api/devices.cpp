// What devices, representors and their clocks say about themselves.
#include <doca_clock.h>
#include <doca_rdma.h>
#include <doca_rdma_bridge.h>

#include "support/accessors.hpp"

namespace softdpu::test {
namespace {

template <class Info>
std::string text_from(doca_error_t (*get)(const Info*, char*, uint32_t), const Info* info) {
    std::array<char, 256> text{};
    OK(get(info, text.data(), text.size()));
    return text.data();
}

std::string address_from(doca_error_t (*get)(const doca_devinfo*, uint8_t*, uint32_t),
                         const Card& card, uint32_t size) {
    std::vector<uint8_t> bytes(size);
    OK(get(card.info(), bytes.data(), size));
    return as_text(bytes.data(), size);
}

TEST(DeviceCalls, EveryFunctionHasNamesAndAddressesOfItsOwn) {
    std::set<std::string> seen;
    for (unsigned index = 0; index < 4; ++index) {
        const Card card(index);
        seen.insert({text_from(doca_devinfo_get_iface_name, card.info()),
                     address_from(doca_devinfo_get_mac_addr, card, 6),
                     address_from(doca_devinfo_get_ipv4_addr, card, 4),
                     address_from(doca_devinfo_get_ipv6_addr, card, 16),
                     std::to_string(query(doca_devinfo_get_vhca_id, card.info()))});
        EXPECT_EQ(address_from(doca_devinfo_get_ipv4_addr, card, 4)[0], 127);
        uint16_t lid = 0;
        EXPECT_EQ(doca_devinfo_get_lid(card.info(), &lid), DOCA_ERROR_NOT_SUPPORTED);
        EXPECT_EQ(query(doca_devinfo_get_active_rate, card.info()), 200'000'000'000);
        EXPECT_EQ(query(doca_devinfo_cap_is_notification_moderation_supported, card.info()), 0);
    }
    EXPECT_EQ(seen.size(), 20);
}

TEST(DeviceCalls, OnlyPortsHaveRepresentorsAndOnlySubFunctionsAnIndex) {
    const Card port(1);
    const Card sub_function(2);
    for (const auto ask : {doca_devinfo_cap_is_hotplug_manager_supported,
                           doca_devinfo_rep_cap_is_filter_all_supported,
                           doca_devinfo_rep_cap_is_filter_net_supported,
                           doca_devinfo_rep_cap_is_filter_emulated_supported}) {
        EXPECT_EQ(query(ask, port.info()), 1);
        EXPECT_EQ(query(ask, sub_function.info()), 0);
    }
    EXPECT_EQ(query(doca_devinfo_get_pci_func_type, port.info()), DOCA_PCI_FUNC_TYPE_PF);
    EXPECT_EQ(query(doca_devinfo_get_pci_func_type, sub_function.info()), DOCA_PCI_FUNC_TYPE_SF);
    uint32_t index = 0;
    EXPECT_EQ(doca_devinfo_get_sf_index(port.info(), &index), DOCA_ERROR_NOT_SUPPORTED);
    EXPECT_EQ(query(doca_devinfo_get_sf_index, sub_function.info()), 2);
}

TEST(DeviceCalls, ARepresentorDescribesTheHostsFunction) {
    const Card card;
    doca_devinfo_rep** list = nullptr;
    query(doca_devinfo_rep_create_list, card.dev, DOCA_DEVINFO_REP_FILTER_NET, &list);
    const Own representor(query(doca_dev_rep_open, list[0]), doca_dev_rep_close);
    OK(doca_devinfo_rep_destroy_list(list));
    const doca_devinfo_rep* info = doca_dev_rep_as_devinfo(representor);

    std::array<char, DOCA_DEVINFO_REP_PCI_ADDR_SIZE> address{};
    OK(doca_devinfo_rep_get_pci_addr_str(info, address.data()));
    EXPECT_STREQ(address.data(), "0000:b1:00.0");
    EXPECT_EQ(query(doca_devinfo_rep_is_equal_pci_addr, info, "B1:00.0"), 1);
    EXPECT_EQ(text_from(doca_devinfo_rep_get_iface_name, info), "pf0hpf");
    EXPECT_NE(text_from(doca_devinfo_rep_get_vuid, info), "");
    EXPECT_NE(query(doca_devinfo_rep_get_vhca_id, info),
              query(doca_devinfo_get_vhca_id, card.info()));
    EXPECT_EQ(query(doca_devinfo_rep_get_pci_func_type, info), DOCA_PCI_FUNC_TYPE_PF);
    EXPECT_EQ(query(doca_devinfo_rep_get_pf_index, info), 0);
    EXPECT_EQ(query(doca_devinfo_rep_get_is_hotplug, info), 0);
}

TEST(DeviceCalls, ACrossTimestampOfOneTimeAgreesWithinItsAccuracy) {
    const Card card;
    for (const auto ask : {doca_clock_cap_nic_free_running_is_supported,
                           doca_clock_cap_nic_real_time_is_supported}) {
        EXPECT_EQ(ask(card.info()), DOCA_SUCCESS);
    }
    const Own clock(query(doca_clock_create, card.dev), doca_clock_destroy);
    const auto nanoseconds = [](const doca_clock_timespec_t& time) {
        return time.ts.tv_sec * 1'000'000'000 + time.ts.tv_nsec;
    };
    const auto before = query(doca_clock_get_timestamp, clock, DOCA_CLOCK_NIC_FREE_RUNNING);
    doca_clock_timespec_t host{};
    doca_clock_timespec_t nic{};
    const uint64_t accuracy =
        query(doca_clock_get_crosstimestamp, clock, DOCA_CLOCK_HOST_MONOTONIC_RAW,
              DOCA_CLOCK_NIC_FREE_RUNNING, &host, &nic);
    EXPECT_GE(nanoseconds(nic), nanoseconds(before));
    EXPECT_LE(std::abs(nanoseconds(nic) - nanoseconds(host)), accuracy);

    EXPECT_REFUSED(doca_clock_get_timestamp(clock, 3, &nic), DOCA_ERROR_INVALID_VALUE,
                   "argument-invalid");
}

TEST(DeviceCalls, TheBridgesToOtherDriversSayWhatIsMissing) {
    const Card card;
    ibv_pd* pd = nullptr;
    EXPECT_EQ(doca_rdma_bridge_get_dev_pd(card.dev, &pd), DOCA_ERROR_NOT_SUPPORTED);
    EXPECT_THAT(await_finding("unsupported"), HasSubstr("libibverbs does not see"));
    EXPECT_EQ(doca_pe_set_notification_handle(card.pe, 0), DOCA_ERROR_NOT_SUPPORTED);
    EXPECT_FINDINGS("unsupported");
}

}  // namespace
}  // namespace softdpu::test
