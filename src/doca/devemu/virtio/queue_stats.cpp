#include "doca/devemu/virtio/queue_stats.hpp"

namespace softdpu::doca {

const QueueStats::Values& QueueStats::populated() const {
    if (!values) refuse_state(handle.subject(), "the list has not been populated");
    return *values;
}

QueueStatsList::QueueStatsList(VfsDevice& device) : device_(device.handle.get()) {
    for (uint16_t queue = 0; queue < device.offer().queues; ++queue)
        array_.push_back(queues_.emplace_back(*this).handle.get());
    queues_.front().handle.expect_destruction();
}

QueueStatsList& QueueStatsList::create(VfsDevice& device) {
    device.require_started();
    allow_allocation();
    return *new QueueStatsList(device);
}

QueueStatsList& QueueStatsList::of(doca_devemu_virtio_queue_stats** array) {
    return live<QueueStats>(*non_null(array, "the list")).list;
}

void QueueStatsList::populate(doca_devemu_virtio_queue_stats_list_populate_done_cb_t done,
                              doca_data user_data) {
    auto& device = live<VfsDevice>(device_);
    device.defer([&device, first = array_.front(), done, user_data] {
        QueueStats* stats = find<QueueStats>(first);
        if (stats == nullptr) return false;  // The program has destroyed the list.
        stats->list.fill(device);
        done(stats->list.array(), user_data, DOCA_SUCCESS);
        return true;
    });
}

void QueueStatsList::fill(VfsDevice& device) {
    const std::shared_ptr<virtio::Session> session = device.dispatcher->session();
    const auto count = static_cast<uint16_t>(size());
    for (uint16_t id = 0; id < count; ++id) {
        const lab::VirtioQueueSetting setting = device.registers.queue(id);
        queues_[id].values = {id, setting.size != 0 ? setting.size : device.offer().queue_size,
                              setting.enabled != 0,
                              session ? session->counts(id) : virtio::Session::Counts{}};
    }
}

}  // namespace softdpu::doca
