#include "doca/devemu/virtio/queue_stats.hpp"

#include "doca/common/object/entry.hpp"

using namespace softdpu;
using namespace softdpu::doca;

doca_error_t doca_devemu_virtio_queue_stats_create_list(doca_devemu_virtio_dev* device,
                                                        doca_devemu_virtio_queue_stats*** list,
                                                        uint32_t* count) {
    return entry(__func__, [&] {
        out(list);
        out(count);
        QueueStatsList& made = QueueStatsList::create(owner_of<VfsDevice>(device));
        *list = made.array();
        *count = made.size();
    });
}

doca_error_t doca_devemu_virtio_queue_stats_destroy_list(doca_devemu_virtio_queue_stats** list) {
    return entry(__func__, [&] { QueueStatsList::of(list).destroy(); });
}

doca_error_t doca_devemu_virtio_queue_stats_populate_list(
    doca_devemu_virtio_queue_stats** list,
    doca_devemu_virtio_queue_stats_list_populate_done_cb_t done, doca_data user_data) {
    return entry(__func__, [&] {
        QueueStatsList::of(list).populate(non_null(done, "the callback"), user_data);
    });
}

doca_error_t doca_devemu_virtio_queue_stats_get_id(doca_devemu_virtio_queue_stats* stats,
                                                   uint16_t* id) {
    return entry(__func__, [&] { out(id) = live<QueueStats>(stats).populated().id; });
}

doca_error_t doca_devemu_virtio_queue_stats_get_size(doca_devemu_virtio_queue_stats* stats,
                                                     uint16_t* size) {
    return entry(__func__, [&] { out(size) = live<QueueStats>(stats).populated().size; });
}

doca_error_t doca_devemu_virtio_queue_stats_get_enabled(doca_devemu_virtio_queue_stats* stats,
                                                        uint8_t* enabled) {
    return entry(__func__, [&] { out(enabled) = live<QueueStats>(stats).populated().enabled; });
}

doca_error_t doca_devemu_virtio_queue_stats_get_inflights(doca_devemu_virtio_queue_stats* stats,
                                                          uint16_t* count) {
    return entry(__func__, [&] { out(count) = live<QueueStats>(stats).populated().held(); });
}

doca_error_t doca_devemu_virtio_queue_stats_get_hw_avail_idx(doca_devemu_virtio_queue_stats* stats,
                                                             uint16_t* index) {
    return entry(__func__,
                 [&] { out(index) = live<QueueStats>(stats).populated().counts.next_available; });
}

doca_error_t doca_devemu_virtio_queue_stats_get_hw_used_idx(doca_devemu_virtio_queue_stats* stats,
                                                            uint16_t* index) {
    return entry(__func__,
                 [&] { out(index) = live<QueueStats>(stats).populated().counts.next_used; });
}

doca_error_t doca_devemu_virtio_queue_stats_get_driver_avail_idx(
    doca_devemu_virtio_queue_stats* stats, uint16_t* index) {
    return entry(__func__, [&] {
        out(index) = live<QueueStats>(stats).populated().counts.drivers_available;
    });
}

doca_error_t doca_devemu_virtio_queue_stats_get_driver_used_idx(
    doca_devemu_virtio_queue_stats* stats, uint16_t* index) {
    return entry(__func__,
                 [&] { out(index) = live<QueueStats>(stats).populated().counts.drivers_used; });
}
