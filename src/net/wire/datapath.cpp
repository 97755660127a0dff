#include "net/wire/datapath.hpp"

#include "base/fork.hpp"
#include "diag/finding.hpp"

namespace softdpu::net {
namespace {

PerProcess<Datapath> own_datapath;

}  // namespace

Datapath& Datapath::get() {
    return own_datapath.get();
}

Datapath::Datapath() {
    if (const std::string path = environment("SOFTDPU_PCAP_IN"); !path.empty())
        replay_ = std::make_shared<Replay>(path);
    if (const std::string path = environment("SOFTDPU_PCAP_OUT"); !path.empty())
        recorder_ = std::make_unique<Recorder>(path);
}

void Datapath::pipelines_changed() const {
    if (replay_) replay_->pipelines_changed();
}

bool Datapath::receive_on_all_ports() const {
    bool any = false;
    for (size_t i = 0;; ++i) {
        std::shared_ptr<PortInput> input;
        if (const TableReading reading; i < ports_.size()) input = ports_[i]->input();
        if (!input) return any;
        any |= input->receive();
    }
}

std::shared_ptr<Port> Datapath::dpdk_port(uint16_t id) const {
    const TableReading reading;
    const auto found = dpdk_ports.find(id);
    return found != dpdk_ports.end() ? found->second : nullptr;
}

uint16_t Datapath::add_receiver(Receiver& receiver) {
    // An id is reused late, so that an old pipe does not feed a new queue.
    auto slot = receivers_.size() < 0x4000
                    ? receivers_.insert(receivers_.end(), nullptr)
                    : std::find(receivers_.begin(), receivers_.end(), nullptr);
    if (slot == receivers_.end())
        throw diag::Failure(diag::limit_exceeded, "this process has too many receive queues");
    *slot = &receiver;
    return static_cast<uint16_t>(first_queue_id + (slot - receivers_.begin()));
}

}  // namespace softdpu::net
