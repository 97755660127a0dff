#include "doca/urom/worker_link.hpp"

#include <fcntl.h>

#include "fabric/local/socket.hpp"

namespace softdpu::urom {

WorkerLink::WorkerLink(Geometry geometry, Reports reports)
    : Poller(reports.sink, {.look = 1ms, .urgent = true}),
      reports_(std::move(reports)),
      memory_(make_memory_file("softdpu-urom", geometry.file_size())),
      channel_(memory_, geometry),
      flights_(geometry.slots) {}

void WorkerLink::open(Fd lease, const Wish& wish) {
    auto ends = fabric::socket_pair();
    socket_ = std::move(ends[0]);
    lease_ = std::move(lease);
    const Fd nowhere(::open("/dev/null", O_WRONLY | O_CLOEXEC));
    const auto stream = [&](int fd) { return fcntl(fd, F_GETFD) == 0 ? fd : nowhere.get(); };
    const std::array<int, attach_files> files{memory_.get(), ends[1].get(), stream(1), stream(2)};
    if (!lease_ || !send_packet(lease_, Verb::attach, encode(wish, channel_.geometry), files)) {
        return end("the UROM service has ended");
    }
    memory_.reset();
    const auto self = std::static_pointer_cast<WorkerLink>(shared_from_this());
    start_serving();
    fabric::watch_descriptor(socket_.get(), [self] {
        const std::lock_guard lock(self->lock_);
        self->hear_worker();
    });
    fabric::watch_descriptor(lease_.get(), [self] {
        const std::lock_guard lock(self->lock_);
        self->hear_service();
    });
}

void WorkerLink::detach() {
    const std::lock_guard lock(lock_);
    detached_ = true;
    serve(false);
    fail_flights();
    if (!ended_) send_packet(lease_, Verb::detach);
}

void WorkerLink::close() {
    const std::lock_guard lock(lock_);
    stop_serving();
    closed_ = true;
    ended_ = true;
    if (!lease_) return;
    fabric::stop_watching(socket_.get());
    fabric::stop_watching(lease_.get());
}

void WorkerLink::post(News command, uint64_t cookie, diag::Site site) {
    if (command.is_small())
        std::copy_n(channel_.command(command.slot) + command.offset, command.length,
                    command.small.begin());
    const std::lock_guard lock(lock_);
    flights_[command.slot] = {cookie, site};
    if (ended_) return fail_flights();
    if (channel_.commands.push(command)) send_packet(socket_, Verb::wake);
}

Time WorkerLink::serve(bool /*by_reader*/) {
    while (channel_.responses.has_news()) {
        const News news = channel_.responses.pop();
        if (news.slot >= flights_.size() || flights_[news.slot].cookie == 0) continue;
        const bool fits = news.length <= channel_.geometry.response_room();
        // A complaint is sent ahead of the failure that it explains.
        if (!fits) hear_worker();
        if (fits && news.is_small())
            std::copy_n(news.small.begin(), news.length, channel_.response(news.slot));
        reports_.sink->complete({.cookie = std::exchange(flights_[news.slot].cookie, 0),
                                 .value = news.word,
                                 .length = fits ? news.length : News::no_response});
    }
    return dismissed;
}

void WorkerLink::fail_flights() {
    for (Flight& flight : flights_) {
        if (flight.cookie == 0) continue;
        reports_.sink->complete(
            {.cookie = std::exchange(flight.cookie, 0), .status = device::Status::flushed});
    }
}

void WorkerLink::hear_worker() {
    while (!closed_) {
        const std::optional<Packet> packet = receive_packet(socket_);
        if (!packet) return;
        Decoder body(packet->body);
        switch (packet->verb) {
            case Verb::ready:
                worker_id_ = body.next<uint64_t>();
                body(addresses_);
                reports_.sink->complete(reports_.ready);
                break;
            case Verb::install: domains_.insert(body.next<uint64_t>()); break;
            case Verb::complaint: {
                const auto slot = body.next<uint32_t>();
                diag::report({diag::urom_worker_failed, body.next<std::string>(),
                              slot < flights_.size() ? flights_[slot].site : reports_.site,
                              reports_.subject});
                break;
            }
            case Verb::wake: schedule(Clock::now()); break;
            default:  // The worker has gone, and the service will say why.
                return fabric::stop_watching(socket_.get());
        }
    }
}

void WorkerLink::hear_service() {
    if (closed_) return;
    const std::optional<Packet> packet = receive_packet(lease_);
    if (!packet) return;
    fabric::stop_watching(lease_.get());
    hear_worker();
    serve(false);
    end(packet->body.empty() && !detached_ ? "the UROM service has ended" : packet->body);
}

void WorkerLink::end(const std::string& reason) {
    if (!reason.empty())
        diag::report({diag::urom_worker_failed, reason, reports_.site, reports_.subject});
    ended_ = true;
    fail_flights();
    reports_.sink->complete(reports_.ended);
}

Addresses WorkerLink::addresses() {
    const std::lock_guard lock(lock_);
    return addresses_;
}

void WorkerLink::install_domain(uint64_t serial, const Members& members) {
    if (send_packet(socket_, Verb::install, encode(serial, members))) return;
    throw std::runtime_error(fmt::format("worker {} does not answer", worker_id()));
}

bool WorkerLink::has_domain(uint64_t serial) {
    const std::lock_guard lock(lock_);
    return domains_.contains(serial);
}

void WorkerLink::forget_domain(uint64_t serial) {
    const std::lock_guard lock(lock_);
    domains_.erase(serial);
    send_packet(socket_, Verb::forget, encode(serial));
}

}  // namespace softdpu::urom
