// For each general rule, one small program that is run twice: with the mistake, and without it.
#include "fixture.hpp"

namespace softdpu::test {
namespace {

class Twins : public testing::Test {
protected:
    /// Two connected ends. The far one has a receive of `room` bytes, if that is not 0.
    doca_error_t send(size_t length, size_t room) {
        Rdma near(card, [](doca_rdma* rdma) { OK(doca_rdma_set_rnr_retry_count(rdma, 1)); });
        Rdma far(card);
        near.connect(far);
        if (room != 0) far.receive(to.destination(0, room));
        return card.wait(near.send(from.source(0, length)));
    }

    Card card;
    Memory from{card, "01234567"};
    Memory to{card, "........"};
};

TEST_F(Twins, Unsupported) {
    doca_sync_event_remote_net_get_gpu_handle(nullptr, nullptr, nullptr);
    EXPECT_FINDINGS("unsupported");
    OK(doca_sync_event_cap_is_export_to_gpu_supported(card.info()));
    EXPECT_SILENT("unsupported");
}

TEST_F(Twins, HandleInvalid) {
    doca_pe* engine = query(doca_pe_create);
    OK(doca_pe_destroy(engine));
    EXPECT_SILENT("handle-invalid");
    doca_pe_destroy(engine);
    EXPECT_FINDINGS("handle-invalid");
}

TEST_F(Twins, ArgumentInvalidAndObjectState) {
    const Own mmap(query(doca_mmap_create), doca_mmap_destroy);
    doca_mmap_set_memrange(mmap, from.data, 0);
    EXPECT_FINDINGS("argument-invalid");
    doca_mmap_start(mmap);
    EXPECT_FINDINGS("object-state");
    OK(doca_mmap_set_memrange(mmap, from.data, 1));
    OK(doca_mmap_start(mmap));
    EXPECT_SILENT("argument-invalid", "object-state");
}

TEST_F(Twins, BufEmptySourceAndBufDestinationFull) {
    Dma(card).copy(from.destination(0, 4), to.destination(0, 4));
    EXPECT_FINDINGS("buf-empty-source");
    Dma(card).copy(from.source(0, 4), to.destination(0, 3));
    EXPECT_FINDINGS("buf-destination-full");
    OK(Dma(card).copy(from.source(0, 4), to.destination(0, 4)));
    EXPECT_SILENT("buf-empty-source", "buf-destination-full");
}

TEST_F(Twins, MmapPermission) {
    Memory read_only(card, "........", DOCA_ACCESS_FLAG_LOCAL_READ_ONLY);
    Dma(card).copy(from.source(), read_only.destination());
    EXPECT_FINDINGS("mmap-permission");
    OK(Dma(card).copy(read_only.source(), to.destination()));
    EXPECT_SILENT("mmap-permission");
}

TEST_F(Twins, MmapRange) {
    doca_buf* buf = nullptr;
    doca_buf_inventory_buf_get_by_addr(card.inventory, to.mmap, to.data + 1, to.size, &buf);
    EXPECT_FINDINGS("mmap-range");
    to.destination(1, to.size - 1);
    EXPECT_SILENT("mmap-range");
}

TEST_F(Twins, MmapGoneAndDescriptorInvalid) {
    Memory lent(card, "abcdefgh", pci_access);
    const std::string descriptor = lent.export_pci();
    EXPECT_THROW(Memory(card, Imported{descriptor.substr(1)}), std::runtime_error);
    EXPECT_FINDINGS("descriptor-invalid");
    Memory borrowed(card, Imported{descriptor});
    OK(Dma(card).copy(borrowed.source(), to.destination()));
    EXPECT_SILENT("mmap-gone", "descriptor-invalid");
    OK(doca_mmap_stop(lent.mmap));
    Dma(card).copy(borrowed.source(), to.destination());
    EXPECT_FINDINGS("mmap-gone");
}

TEST_F(Twins, RdmaReceiveTooSmallAndRdmaNoReceive) {
    send(4, 3);
    EXPECT_FINDINGS("rdma-receive-too-small");
    send(4, 0);
    EXPECT_FINDINGS("rdma-no-receive");
    OK(send(4, 4));
    EXPECT_SILENT("rdma-receive-too-small", "rdma-no-receive");
}

TEST_F(Twins, RdmaPeerNotConnected) {
    Rdma near(card);
    Rdma far(card);
    const std::string descriptor = near.export_connection();
    near.connect(far.export_connection());
    far.receive(to.destination(0, 4));
    const Op& early = near.send(from.source(0, 4));
    await_finding("rdma-peer-not-connected");
    far.connect(descriptor);
    OK(card.wait(early));
    far.receive(to.destination(4, 4));
    const Op& timely = near.send(from.source(0, 4));
    outwait_the_rules();
    OK(card.wait(timely));
    EXPECT_SILENT("rdma-peer-not-connected");
}

void lend_until_told(const Channel& parent) {
    const Card card;
    const Memory lent(card, "abcdefgh", pci_access);
    parent.send(lent.export_pci());
    parent.receive_or_end();
}

TEST_F(Twins, PeerStoppedAndPeerLost) {
    if (ran_again_with({"SOFTDPU_ROUTES=owner"})) return;
    Child owner(lend_until_told);
    Memory borrowed(card, Imported{owner.receive()});
    Dma dma(card);
    const Op& served = dma.post(borrowed.source(), to.destination());
    outwait_the_rules();
    OK(card.wait(served));
    EXPECT_SILENT("peer-stopped", "peer-lost");

    kill(owner.pid(), SIGSTOP);
    await_status("does not answer");
    const Op& stuck = dma.post(borrowed.source(), to.destination());
    await_finding("peer-stopped");
    owner.kill();
    card.wait(stuck);
    EXPECT_FINDINGS("peer-lost");
}

TEST_F(Twins, PeerNotFound) {
    EXPECT_EQ(Child([](const Channel&) {
                  const Card host;
                  EXPECT_THROW(Comch{host}, std::runtime_error);
                  EXPECT_FINDINGS("peer-not-found");
              }).finish(),
              0);
    const Comch server(card);
    Child client([](const Channel& parent) {
        const Card host;
        const Comch comch(host);
        EXPECT_SILENT("peer-not-found");
        parent.receive_or_end();
    });
    server.await_connection();
    EXPECT_EQ(client.finish(), 0);
}

TEST_F(Twins, DeviceNotFound) {
    const auto look_for = [](const char* address) {
        doca_devinfo** list = nullptr;
        const uint32_t count = query(doca_devinfo_create_list, &list);
        for (uint32_t i = 0; i < count; ++i)
            query(doca_devinfo_is_equal_pci_addr, list[i], address);
        OK(doca_devinfo_destroy_list(list));
    };
    look_for("03:00.1");
    EXPECT_SILENT("device-not-found");
    look_for("03:00.7");
    EXPECT_FINDINGS("device-not-found");
}

TEST_F(Twins, LimitExceeded) {
    const Card second(1);
    for (const uint32_t most : {1U, 2U}) {
        const Own mmap(query(doca_mmap_create), doca_mmap_destroy);
        OK(doca_mmap_set_max_num_devices(mmap, most));
        OK(doca_mmap_add_dev(mmap, card.dev));
        doca_mmap_add_dev(mmap, second.dev);
        if (most == 1) {
            EXPECT_FINDINGS("limit-exceeded");
        }
    }
    EXPECT_SILENT("limit-exceeded");
}

TEST_F(Twins, FaultInjected) {
    if (ran_again_with({"SOFTDPU_FAULT=dma:nth=2"})) return;
    OK(Dma(card).copy(from.source(), to.destination()));
    EXPECT_SILENT("fault-injected");
    Dma(card).copy(from.source(), to.destination());
    EXPECT_FINDINGS("fault-injected");
}

TEST_F(Twins, ConfigInvalid) {
    const auto findings_with = [](const char* version) {
        Child child(
            [](const Channel& parent) {
                doca_devinfo** list = nullptr;
                uint32_t count = 0;
                if (doca_devinfo_create_list(&list, &count) == DOCA_SUCCESS) {
                    OK(doca_devinfo_destroy_list(list));
                    EXPECT_SILENT("config-invalid");
                    parent.send("read");
                } else {
                    EXPECT_FINDINGS("config-invalid");
                    parent.send("refused");
                }
            },
            {"SOFTDPU_CONFIG=" +
             write_file(scratch_directory() + "/lab.toml", std::string("version = ") + version)});
        std::string outcome = child.receive();
        EXPECT_EQ(child.finish(), 0);
        return outcome;
    };
    EXPECT_EQ(findings_with("1"), "read");
    EXPECT_EQ(findings_with("99"), "refused");
}

}  // namespace
}  // namespace softdpu::test
