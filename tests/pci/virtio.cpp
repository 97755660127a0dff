// The library as a virtio-fs device. The driver is in this process too, so nothing happens unless
// the test makes progress.
#include <doca_devemu_vfs_io.h>
#include <poll.h>

#include "pci/virtio_driver.hpp"

namespace softdpu::test {
namespace {

using Descriptor = VirtioDriver::Descriptor;

class Virtio : public testing::Test {
protected:
    Virtio() {
        OK(doca_ctx_set_user_data(io_ctx, {this}));
        OK(doca_devemu_vfs_dev_set_tag(device, "twenty-letters-in-it"));
        OK(doca_devemu_virtio_dev_event_reset_register(
            virtio, [](auto*, doca_data self) { ++static_cast<Virtio*>(self.ptr)->resets; },
            {this}));
    }

    void TearDown() override {
        driver.reset();
        for (doca_devemu_vfs_req* request : held) doca_devemu_vfs_req_complete(request, 0);
        stop(io_ctx);
        if (query(doca_devemu_pci_rep_get_hotplug_state, representor) != 0) {
            OK(doca_devemu_pci_dev_hotunplug(pci));
            card.progress_until(
                [&] { return query(doca_devemu_pci_dev_get_hotplug_state, pci) == 0; });
        }
        stop(ctx);
        OK(doca_devemu_vfs_io_destroy(io));
        OK(doca_devemu_vfs_dev_destroy(device));
        OK(doca_devemu_pci_dev_destroy_rep(representor));
    }

    void stop(doca_ctx* context) const {
        doca_ctx_stop(context);
        await_state(context, DOCA_CTX_STATE_IDLE);
    }

    void await_state(doca_ctx* context, doca_ctx_states state) const {
        card.progress_until([&] { return query(doca_ctx_get_state, context) == state; });
    }

    void plug_in() {
        OK(doca_ctx_start(io_ctx));
        OK(doca_ctx_start(ctx));
        OK(doca_devemu_pci_dev_hotplug(pci));
        card.progress_until([&] {
            return query(doca_devemu_pci_dev_get_hotplug_state, pci) ==
                   DOCA_DEVEMU_PCI_HP_STATE_POWER_ON;
        });
        driver.emplace();
    }

    void hold_whole_requests() {
        OK(doca_devemu_vfs_io_event_vfs_req_notice_register(
            io,
            [](auto* request, void*, doca_data self) {
                static_cast<Virtio*>(self.ptr)->held.push_back(request);
            },
            {this}));
        plug_in();
    }

    doca_devemu_vfs_req* take() {
        card.progress_until([&] { return !held.empty(); });
        doca_devemu_vfs_req* request = held.front();
        held.pop_front();
        return request;
    }

    void reset() {
        const int before = resets;
        driver->common().device_status = 0;
        card.progress_until([&] { return resets != before; });
        OK(doca_devemu_virtio_dev_reset_complete(virtio));
    }

    std::string ask(const std::string& request, uint32_t room = 4096) {
        driver->send(request, room);
        card.progress_until([&] { return driver->all_used(); });
        return driver->reply();
    }

    static std::vector<uint64_t>& seen_by(doca_devemu_vfs_fuse_req* request) {
        doca_ctx* context = doca_devemu_vfs_io_as_ctx(doca_devemu_vfs_fuse_req_get_vfs_io(request));
        return static_cast<Virtio*>(query(doca_ctx_get_user_data, context).ptr)->seen;
    }

    Card card;
    doca_devemu_vfs_type* type = query(doca_devemu_vfs_find_default_vfs_type_by_dev, card.dev);
    doca_dev_rep* representor =
        query(doca_devemu_pci_dev_create_rep, doca_devemu_vfs_type_as_pci_type(type));
    doca_devemu_vfs_dev* device = query(doca_devemu_vfs_dev_create, type, representor, card.pe);
    doca_devemu_virtio_dev* virtio = doca_devemu_vfs_dev_as_virtio_dev(device);
    doca_devemu_pci_dev* pci = doca_devemu_vfs_dev_as_pci_dev(device);
    doca_ctx* ctx = doca_devemu_vfs_dev_as_ctx(device);
    doca_devemu_vfs_io* io = query(doca_devemu_vfs_io_create, device, card.pe);
    doca_ctx* io_ctx = doca_devemu_vfs_io_as_ctx(io);
    std::optional<VirtioDriver> driver;
    std::deque<doca_devemu_vfs_req*> held;
    std::vector<uint64_t> seen;
    int resets = 0;
};

bool has_fired(const Fd& interrupt) {
    pollfd event{interrupt.get(), POLLIN};
    return poll(&event, 1, 0) == 1;
}

TEST_F(Virtio, SettingsAreCheckedAndNeedAnIdleDevice) {
    EXPECT_REFUSED(doca_devemu_vfs_dev_set_tag(device, "twenty-one-letters-in"), DOCA_ERROR_TOO_BIG,
                   "limit-exceeded");
    EXPECT_REFUSED(doca_devemu_virtio_dev_set_queue_size(virtio, 24), DOCA_ERROR_INVALID_VALUE,
                   "argument-invalid");
    EXPECT_REFUSED(doca_devemu_virtio_dev_set_num_queues(virtio, 256), DOCA_ERROR_INVALID_VALUE,
                   "argument-invalid");
    EXPECT_REFUSED(doca_devemu_virtio_dev_set_device_features_63_0(virtio, UINT64_MAX),
                   DOCA_ERROR_NOT_SUPPORTED, "unsupported");
    EXPECT_REFUSED(doca_devemu_pci_type_stop(doca_devemu_vfs_type_as_pci_type(type)),
                   DOCA_ERROR_NOT_PERMITTED, "object-state");
    plug_in();
    EXPECT_REFUSED(doca_devemu_vfs_dev_set_tag(device, "late"), DOCA_ERROR_BAD_STATE,
                   "object-state");
    EXPECT_REFUSED(doca_devemu_virtio_dev_reset_complete(virtio), DOCA_ERROR_BAD_STATE,
                   "object-state");
    OK(doca_devemu_pci_dev_event_hotplug_state_change_register(pci, [](auto*, doca_data) {}, {}));
}

TEST_F(Virtio, RunsOnceItsIoContextsDoAndStopsAfterThem) {
    OK(doca_devemu_virtio_dev_set_num_required_running_virtio_io_ctxs(virtio, 1));
    EXPECT_EQ(doca_ctx_start(ctx), DOCA_ERROR_IN_PROGRESS);
    OK(doca_ctx_start(io_ctx));
    await_state(ctx, DOCA_CTX_STATE_RUNNING);
    EXPECT_EQ(doca_ctx_stop(ctx), DOCA_ERROR_IN_PROGRESS);
    EXPECT_EQ(doca_ctx_stop(io_ctx), DOCA_ERROR_IN_PROGRESS);
    await_state(ctx, DOCA_CTX_STATE_IDLE);
    EXPECT_EQ(query(doca_ctx_get_state, io_ctx), DOCA_CTX_STATE_IDLE);
}

TEST_F(Virtio, RegistersAnswerAtOnceWithNoProgress) {
    OK(doca_devemu_virtio_dev_set_queue_size(virtio, 64));
    plug_in();
    volatile virtio_pci_common_cfg& common = driver->common();
    EXPECT_EQ(driver->host.config(0), 0x105a1af4);
    EXPECT_STREQ(driver->host.bar + driver->places.at(VIRTIO_PCI_CAP_DEVICE_CFG),
                 "twenty-letters-in-it");
    common.device_feature_select = 1;
    EXPECT_EQ(+common.device_feature, 3);
    common.num_queues = 9;
    EXPECT_EQ(+common.num_queues, 2);
    common.queue_desc_hi = 5;
    common.queue_msix_vector = 300;
    EXPECT_EQ(+common.queue_msix_vector, VIRTIO_MSI_NO_VECTOR);
    common.queue_select = 1;
    EXPECT_EQ(+common.queue_desc_hi, 0);
    EXPECT_EQ(+common.queue_size, 64);
    common.queue_select = 2;
    EXPECT_EQ(+common.queue_size, 0);
    common.queue_select = 0;
    EXPECT_EQ(+common.queue_desc_hi, 5);
    common.device_status = 11;
    EXPECT_EQ(driver->status(), 3);  // The features lack VERSION_1.
    common.device_status = 0;
    EXPECT_EQ(driver->status(), 0);
    EXPECT_EQ(+common.queue_desc_hi, 0);

    driver->start();
    EXPECT_EQ(query(doca_devemu_virtio_dev_get_device_status, virtio), 15);
    EXPECT_EQ(query(doca_devemu_virtio_dev_get_num_enabled_queues, virtio), 2);
    EXPECT_EQ(resets, 0);
}

TEST_F(Virtio, RequestsAreBuffersForDmaAndCompleteInAnyOrder) {
    hold_whole_requests();
    driver->start();
    const Fd interrupt = driver->host.listen(2);
    driver->send("first", 16, 0);
    driver->send("second", 16, 2);
    doca_devemu_vfs_req* first = take();
    doca_devemu_vfs_req* second = take();
    EXPECT_NE(doca_devemu_vfs_req_get_id(first), doca_devemu_vfs_req_get_id(second));
    EXPECT_EQ(doca_devemu_vfs_req_get_src_domain_id(second), 1);

    doca_devemu_virtio_queue_stats** stats = nullptr;
    uint32_t count = 0;
    OK(doca_devemu_virtio_queue_stats_create_list(virtio, &stats, &count));
    OK(doca_devemu_virtio_queue_stats_populate_list(
        stats, [](auto**, doca_data left, doca_error_t) { *static_cast<uint32_t*>(left.ptr) = 0; },
        {&count}));
    card.progress_until([&] { return count == 0; });
    EXPECT_EQ(query(doca_devemu_virtio_queue_stats_get_inflights, stats[1]), 2);
    OK(doca_devemu_virtio_queue_stats_destroy_list(stats));

    Memory local(card, "......");
    Dma dma(card);
    OK(dma.copy(doca_devemu_vfs_req_get_datain(second), local.destination()));
    doca_buf* room = doca_devemu_vfs_req_get_dataout(second);
    EXPECT_EQ(query(doca_buf_get_data_len, room), 16);
    OK(doca_buf_reset_data_len(room));
    OK(dma.copy(local.source(), room));
    driver->ring().available_flags = 1;  // No interrupt.
    doca_devemu_vfs_req_complete(second, 6);
    EXPECT_EQ(driver->reply(), "second");
    EXPECT_FALSE(has_fired(interrupt));
    driver->ring().available_flags = 0;
    doca_devemu_vfs_req_complete(first, 0);
    eventually([&] { return has_fired(interrupt); });
    EXPECT_SILENT("virtio-ring-invalid", "virtio-reply-invalid");

    doca_devemu_vfs_req_complete(first, 0);
    EXPECT_FINDINGS("handle-invalid");
}

TEST_F(Virtio, AnIndirectTableGivesAListAndIndexesWrapRound) {
    hold_whole_requests();
    driver->start();
    constexpr uint64_t data = VirtioDriver::data;
    const std::array<Descriptor, 3> table{{{data, 5, 1, 2}, {data, 7, 2}, {data, 6, 1, 1}}};
    std::memcpy(driver->bytes(data + 256), table.data(), sizeof table);
    driver->ring().descriptors[3] = {data + 256, sizeof table, VirtioDriver::is_table};
    for (int i = 0; i < 3 * VirtioDriver::ring_size; ++i) {
        driver->offer(3);
        doca_devemu_vfs_req* request = take();
        EXPECT_EQ(doca_devemu_vfs_req_get_datain_list_len(request), 2);
        EXPECT_EQ(doca_devemu_vfs_req_get_datain_data_len(request), 11);
        EXPECT_EQ(doca_devemu_vfs_req_get_dataout_data_len(request), 7);
        doca_devemu_vfs_req_complete(request, 7);
        EXPECT_TRUE(driver->all_used());
    }
}

TEST_F(Virtio, AReplyThatOverrunsItsRoomIsReportedAndCut) {
    hold_whole_requests();
    driver->start();
    driver->send("ask", 16);
    doca_devemu_vfs_req_complete(take(), 17);
    EXPECT_FINDINGS("virtio-reply-invalid");
    EXPECT_EQ(driver->reply().size(), 16);
}

TEST_F(Virtio, ABadChainNeedsAResetAfterWhichAllIsWell) {
    hold_whole_requests();
    const Fd interrupt = driver->host.listen(0);
    constexpr uint64_t data = VirtioDriver::data, end = VirtioDriver::bus + sizeof *driver->memory;
    constexpr uint64_t table = VirtioDriver::bus + VirtioDriver::page;  // The ring's own.
    const std::vector<std::pair<std::vector<Descriptor>, const char*>> chains{
        {{{data, 1, 1, 8}}, "names descriptor 8"},
        {{{data, 1, 1, 1}, {data, 1, 1, 0}}, "loops"},
        {{{data, 1, 3, 1}, {data, 1}}, "after a writable"},
        {{{0, 1}}, "not all mapped for reading"},
        {{{end - 1, 2, 2}}, "not all mapped for writing"},
        {{{UINT64_MAX - 1, 4}}, "not all mapped"},
        {{{table, 24, 4}}, "24 bytes"},
        {{{table, 0, 4}}, "0 bytes"},
        {{{table, 16, 5}}, "has a next"},
        {{{table, 16, 4}}, "names another"},
        {{{table + 16, 16, 4}, {data, 1, 1, 1}}, "names descriptor 1"}};
    for (const auto& [chain, complaint] : chains) {
        driver->start();
        std::ranges::copy(chain, driver->ring().descriptors.begin());
        driver->offer(0);
        card.progress_until([&] { return driver->needs_reset(); });
        EXPECT_THAT(await_finding("virtio-ring-invalid"), HasSubstr(complaint));
        eventually([&] { return has_fired(interrupt); });
        drain_eventfd(interrupt.get());
        EXPECT_TRUE(held.empty());
        reset();
    }
    driver->start();
    driver->send("sound", 0);
    doca_devemu_vfs_req_complete(take(), 0);
    EXPECT_TRUE(driver->all_used());
}

TEST_F(Virtio, ABadRingNeedsAReset) {
    hold_whole_requests();
    const auto expect_broken = [&](const char* complaint) {
        driver->notify();
        card.progress_until([&] { return driver->needs_reset(); });
        EXPECT_THAT(await_finding("virtio-ring-invalid"), HasSubstr(complaint));
        while (!held.empty()) doca_devemu_vfs_req_complete(take(), 0);
        reset();
    };
    constexpr uint64_t features = VirtioDriver::version_1;
    driver->start(features, [](VirtioDriver& it) { it.common().queue_size = 6; });
    expect_broken("power of two");
    driver->start(features, [](VirtioDriver& it) { it.common().queue_used_hi = 1; });
    expect_broken("not all mapped");
    driver->start(0);
    expect_broken("no features");
    driver->start();
    driver->ring().available_index = VirtioDriver::ring_size + 1;
    expect_broken("available index");
    driver->start();
    driver->offer(VirtioDriver::ring_size);
    expect_broken("names descriptor");
    driver->start();
    driver->send("twice", 0);
    driver->offer(0);
    expect_broken("offered again");
    driver->start(features);
    driver->ring().descriptors[0] = {VirtioDriver::data, 16, VirtioDriver::is_table};
    driver->offer(0);
    expect_broken("not agreed");
}

TEST_F(Virtio, AResetTurnsDmaOffAndWaitsForTheProgram) {
    hold_whole_requests();
    driver->start();
    driver->send("old", 16);
    doca_devemu_vfs_req* request = take();
    driver->common().device_status = 0;
    card.progress_until([&] { return resets == 1; });
    EXPECT_NE(driver->status(), 0);
    Memory local(card, "...");
    Dma dma(card);
    EXPECT_EQ(dma.copy(doca_devemu_vfs_req_get_datain(request), local.destination()),
              DOCA_ERROR_IO_FAILED);
    EXPECT_FINDINGS("pci-dma-unmapped");
    OK(doca_devemu_virtio_dev_reset_complete(virtio));
    EXPECT_FINDINGS("object-state");
    EXPECT_EQ(driver->status(), 0);

    driver->start();
    doca_devemu_vfs_req_complete(request, 0);
    EXPECT_EQ(driver->ring().used_index, 0);
}

TEST_F(Virtio, AStopCompletesAResetAndARestartGoesOnWhereTheRingIs) {
    hold_whole_requests();
    driver->start();
    driver->common().device_status = 0;
    card.progress_until([&] { return resets == 1; });
    for (const char* text : {"before", "after a restart"}) {
        stop(io_ctx);
        stop(ctx);
        if (driver->status() == 0) driver->start();
        driver->send(text, 0);
        OK(doca_ctx_start(ctx));
        OK(doca_ctx_start(io_ctx));
        doca_devemu_vfs_req* request = take();
        EXPECT_EQ(doca_devemu_vfs_req_get_datain_data_len(request), std::strlen(text));
        doca_devemu_vfs_req_complete(request, 0);
        EXPECT_TRUE(driver->all_used());
    }
}

TEST_F(Virtio, QueuesAreDealtAmongIoContexts) {
    hold_whole_requests();
    const Card other;
    const Own second(query(doca_devemu_vfs_io_create, device, other.pe),
                     doca_devemu_vfs_io_destroy);
    OK(doca_ctx_start(doca_devemu_vfs_io_as_ctx(second)));
    driver->start();
    driver->send(fuse_request(FUSE_STATFS, 1), 128, 0, 1);
    driver->send("urgent", 0, 2, 0);
    doca_devemu_vfs_req* request = take();
    EXPECT_EQ(doca_devemu_vfs_req_get_src_domain_id(request), 0);
    doca_devemu_vfs_req_complete(request, 0);
    EXPECT_FALSE(driver->all_used());
    other.progress_until([&] { return driver->all_used(); });
    EXPECT_EQ(structure_of<fuse_out_header>(driver->reply()).error, -ENOSYS);
    doca_ctx_stop(doca_devemu_vfs_io_as_ctx(second));
    other.progress_until(
        [&] { return query(doca_ctx_get_state, doca_devemu_vfs_io_as_ctx(second)) == 0; });
}

TEST_F(Virtio, AnOperationsHandlerGetsItsStructuresAndOnlyDataStaysInTheHost) {
    OK(doca_devemu_vfs_io_event_vfs_fuse_create_req_handler_register(
        io, [](auto* request, void*, fuse_in_header* in, fuse_create_in* create, doca_buf* name,
               fuse_out_header* out, fuse_entry_out* entry, fuse_open_out* opened) {
            seen_by(request) = {in->nodeid, create->mode, query(doca_buf_get_data_len, name)};
            entry->nodeid = 8;
            opened->fh = 9;
            *out = {create->flags, -static_cast<int>(create->umask), in->unique};
            doca_devemu_vfs_fuse_req_complete(request,
                                              in->nodeid == 1 ? DOCA_SUCCESS : DOCA_ERROR_UNKNOWN);
        }));
    plug_in();
    driver->start();
    constexpr uint32_t whole =
        sizeof(fuse_out_header) + sizeof(fuse_entry_out) + sizeof(fuse_open_out);
    const auto create = [&](uint64_t node, uint32_t length, uint32_t error) {
        return ask(
            fuse_request(FUSE_CREATE, node, bytes_of(fuse_create_in{length, 0644, error}) + "name"),
            whole);
    };
    EXPECT_EQ(create(1, whole, 0), bytes_of(fuse_out_header{whole, 0, 77}) +
                                       bytes_of(fuse_entry_out{8}) + bytes_of(fuse_open_out{9}));
    EXPECT_THAT(seen, ElementsAre(1, 0644, 4));
    EXPECT_EQ(create(2, whole, 0), bytes_of(fuse_out_header{16, -EIO, 77}));
    EXPECT_EQ(create(2, whole, ENOSPC), bytes_of(fuse_out_header{16, -ENOSPC, 77}));
    EXPECT_EQ(create(1, whole + 1, 0), bytes_of(fuse_out_header{16, -EIO, 77}));
    EXPECT_FINDINGS("virtio-reply-invalid");

    ask(fuse_request(FUSE_CREATE, 1, "short"));
    EXPECT_TRUE(driver->needs_reset());
    EXPECT_FINDINGS("virtio-ring-invalid");
}

TEST_F(Virtio, ABatchArrivesAsForgetsAndAnAttributeAsItsSizeOrItsBytes) {
    OK(doca_devemu_vfs_io_event_vfs_fuse_forget_req_handler_register(
        io, [](auto* request, void*, fuse_in_header* in, fuse_forget_in* forget) {
            seen_by(request).push_back(in->nodeid * 10 + forget->nlookup);
            doca_devemu_vfs_fuse_req_complete(request, DOCA_SUCCESS);
        }));
    OK(doca_devemu_vfs_io_event_vfs_fuse_listxattr_req_handler_register(
        io, [](auto* request, void*, auto*, auto*, fuse_out_header* out, auto*, auto*) {
            seen_by(request).push_back(doca_devemu_vfs_fuse_req_get_dataout_data_len(request));
            out->len = sizeof *out;
            doca_devemu_vfs_fuse_req_complete(request, DOCA_SUCCESS);
        }));
    plug_in();
    driver->start();
    const std::string nodes = bytes_of(fuse_forget_one{4, 1}) + bytes_of(fuse_forget_one{5, 2});
    EXPECT_EQ(ask(fuse_request(FUSE_BATCH_FORGET, 0, bytes_of(fuse_batch_forget_in{2}) + nodes), 0),
              "");
    ask(fuse_request(FUSE_LISTXATTR, 1, bytes_of(fuse_getxattr_in{0})), 24);
    ask(fuse_request(FUSE_LISTXATTR, 1, bytes_of(fuse_getxattr_in{8})), 24);
    EXPECT_THAT(seen, ElementsAre(41, 52, 0, 8));
}

}  // namespace
}  // namespace softdpu::test
