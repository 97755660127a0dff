// Snapshots of a virtio device's queues.
#pragma once

#include "doca/devemu/virtio/vfs_device.hpp"

namespace softdpu::doca {

class QueueStatsList;

class QueueStats {
public:
    using CType = doca_devemu_virtio_queue_stats;

    struct Values {
        uint16_t held() const {
            return static_cast<uint16_t>(counts.next_available - counts.next_used);
        }

        uint16_t id = 0;
        uint16_t size = 0;
        bool enabled = false;
        virtio::Session::Counts counts;
    };

    explicit QueueStats(QueueStatsList& list) : list(list) {}
    const Values& populated() const;

    QueueStatsList& list;
    std::optional<Values> values;
    Handle<CType> handle{this};
};

class QueueStatsList {
public:
    static QueueStatsList& create(VfsDevice& device);
    static QueueStatsList& of(doca_devemu_virtio_queue_stats** array);
    void destroy() { delete this; }

    doca_devemu_virtio_queue_stats** array() { return array_.data(); }
    uint32_t size() const { return static_cast<uint32_t>(array_.size()); }
    void populate(doca_devemu_virtio_queue_stats_list_populate_done_cb_t done, doca_data user_data);

private:
    explicit QueueStatsList(VfsDevice& device);
    void fill(VfsDevice& device);

    doca_devemu_vfs_dev* device_;
    std::deque<QueueStats> queues_;
    std::vector<doca_devemu_virtio_queue_stats*> array_;
};

}  // namespace softdpu::doca
