#include "urom_service/worker.hpp"

#include <doca_log.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "doca/urom/channel.hpp"
#include "urom_service/plugin.hpp"

namespace softdpu::urom {
namespace {

/// Plugins have been seen to read a little past a command, and to take what they find seriously.
constexpr size_t command_padding = 256;

/// Folds the DPU's processors onto those that this process may use.
void confine_to(uint64_t cpus) {
    cpu_set_t allowed;
    if (cpus == 0 || sched_getaffinity(0, sizeof allowed, &allowed) != 0) return;
    std::vector<int> real;
    for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
        if (CPU_ISSET(cpu, &allowed)) real.push_back(cpu);
    }
    cpu_set_t chosen{};
    for (size_t cpu = 0; cpu < dpu_cpus; ++cpu) {
        if ((cpus >> cpu & 1) != 0) CPU_SET(real[cpu % real.size()], &chosen);
    }
    checked(sched_setaffinity(0, sizeof chosen, &chosen), "set the worker's processors");
}

/// One worker context of some host program.
struct Connection {
    Connection(const Fd& memory, Geometry geometry, Fd socket)
        : channel(memory, geometry), socket(std::move(socket)), awaited(geometry.slots) {}

    void complain(uint32_t slot, const std::string& text) const {
        send_packet(socket, Verb::complaint, encode(slot, text));
    }
    /// `bytes` are null if there is no response.
    void answer(uint32_t slot, doca_error_t status, const std::byte* bytes, uint32_t length) {
        News news{.slot = slot, .length = length, .word = status};
        if (bytes != nullptr)
            std::copy_n(bytes, length,
                        news.is_small() ? news.small.data() : channel.response(slot));
        awaited[slot] = 0;
        if (channel.responses.push(news)) send_packet(socket, Verb::wake);
    }
    void fail(uint32_t slot, doca_error_t status, const std::string& why) {
        complain(slot, why);
        answer(slot, status, nullptr, News::no_response);
    }

    Channel channel;
    Fd socket;
    /// For each slot in flight, its urom_context: a serial number above the slot's own.
    std::vector<uint64_t> awaited;
};

class Worker {
public:
    explicit Worker(const Fd& service) : service_(service) {}

    void load(uint64_t id, const std::string& file) {
        Plugin& plugin = plugins_.try_emplace(id, file).first->second;
        plugin.open(domains_);
        addresses_.push_back({plugin.name, plugin.address()});
    }

    void run() {
        // Plugins have nothing to wait on, so even an idle worker polls them.
        constexpr Duration shortest_nap = 50us;
        constexpr Duration longest_nap = 1ms;
        Backoff backoff;
        Duration nap = shortest_nap;
        for (unsigned turn = 1; !dismissed_; ++turn) {
            if (work()) {
                backoff = {};
                nap = shortest_nap;
            } else if (!backoff.stay_awake()) {
                sleep(nap);
                nap = std::min(nap + nap / 8, longest_nap);
            }
            if (turn % 4096 == 0) listen({});
        }
        for (auto& entry : plugins_) entry.second.close();
    }

private:
    bool work() {
        bool worked = false;
        for (auto& [id, connection] : connections_) {
            if (!connection.channel.commands.has_news()) continue;
            execute(id, connection, connection.channel.commands.pop());
            worked = true;
        }
        for (auto& entry : plugins_) worked = collect(entry.second) || worked;
        return worked;
    }

    // One at a time, because a plugin that fails leaves the rest of a list in no known state.
    void execute(uint64_t id, Connection& connection, const News& news) {
        const Geometry& geometry = connection.channel.geometry;
        if (news.slot >= geometry.slots ||
            !Range{0, geometry.command_room()}.contains(news.offset, news.length)) {
            return connection.complain(news.slot,
                                       "a command was corrupted on its way to the worker");
        }
        const auto found = plugins_.find(news.word);
        if (found == plugins_.end()) {
            return connection.fail(
                news.slot, DOCA_ERROR_NOT_FOUND,
                fmt::format("the worker has no plugin with the id {:#x}", news.word));
        }
        Plugin& plugin = found->second;

        auto* command = static_cast<urom_worker_cmd_desc*>(
            std::malloc(sizeof(urom_worker_cmd_desc) + news.length + command_padding));
        if (command == nullptr) throw std::bad_alloc();
        const uint64_t context = (++commands_ | uint64_t{1} << 31) << 32 | news.slot;
        connection.awaited[news.slot] = context;
        command->dest_id = id;
        command->worker_cmd = {news.word, context, news.length};
        auto* payload = reinterpret_cast<std::byte*>(command + 1);
        std::copy_n(news.is_small() ? news.small.data()
                                    : connection.channel.command(news.slot) + news.offset,
                    news.length, payload);
        std::memset(payload + news.length, 0, command_padding);

        ucs_list_link_t list;
        ucs_list_head_init(&list);
        ucs_list_add_tail(&list, &command->entry);
        doca_error_t result = plugin.command(list);
        if (ucs_list_is_empty(&list) == 0) {
            std::free(command);
            if (result == DOCA_SUCCESS) result = DOCA_ERROR_UNEXPECTED;
        }
        if (result == DOCA_SUCCESS) return;
        collect(plugin);
        if (connection.awaited[news.slot] != context) return;
        connection.fail(news.slot, result,
                        fmt::format("plugin {} refused a command with {}", plugin.name,
                                    doca_error_get_name(result)));
    }

    bool collect(Plugin& plugin) {
        ucs_list_link_t list;
        ucs_list_head_init(&list);
        const doca_error_t result = plugin.progress(list);
        const bool any = list.next != &list;
        for (ucs_list_link_t* link = list.next; link != &list;) {
            auto* notification =
                reinterpret_cast<urom_worker_notif_desc*>(std::exchange(link, link->next));
            deliver(plugin, *notification);
            std::free(notification);
        }
        if (result == DOCA_SUCCESS || result == DOCA_ERROR_EMPTY) return any;
        throw std::runtime_error(fmt::format("plugin {} failed in progress with {}", plugin.name,
                                             doca_error_get_name(result)));
    }

    void deliver(const Plugin& plugin, urom_worker_notif_desc& descriptor) {
        urom_worker_notify& notification = descriptor.worker_notif;
        const auto found = connections_.find(descriptor.dest_id);
        if (found == connections_.end() && descriptor.dest_id - 1 < connections_made_)
            return;  // It has left.
        const auto slot = static_cast<uint32_t>(notification.urom_context);
        if (found == connections_.end() || slot >= found->second.awaited.size() ||
            notification.urom_context == 0 ||
            found->second.awaited[slot] != notification.urom_context) {
            // Some task would otherwise wait for this one for ever.
            throw std::runtime_error(fmt::format(
                "plugin {} sent a notification whose dest_id and urom_context match no command",
                plugin.name));
        }
        Connection& connection = found->second;
        const uint64_t room = connection.channel.geometry.response_room();
        const auto too_big = [&](uint64_t length) {
            connection.fail(
                slot, DOCA_ERROR_TOO_BIG,
                fmt::format("plugin {} answered with {} bytes, and a message has room for {}",
                            plugin.name, length, room));
        };
        if (notification.len > room) return too_big(notification.len);

        size_t length = connection.channel.geometry.message_size;
        if (packed_.size() < length) packed_.resize(length);
        const doca_error_t result = plugin.pack(notification, length, packed_.data());
        if (result != DOCA_SUCCESS || length < sizeof notification) {
            return connection.fail(
                slot, result != DOCA_SUCCESS ? result : DOCA_ERROR_UNEXPECTED,
                fmt::format("plugin {} did not pack its notification", plugin.name));
        }
        if (length - sizeof notification > room) return too_big(length - sizeof notification);
        connection.answer(slot, notification.status, packed_.data() + sizeof notification,
                          static_cast<uint32_t>(notification.len));
    }

    void sleep(Duration nap) {
        for (auto& entry : connections_) {
            entry.second.channel.commands.want_wake_up(true);
            if (entry.second.channel.commands.has_news()) nap = {};
        }
        listen(nap);
        for (auto& entry : connections_) entry.second.channel.commands.want_wake_up(false);
    }

    void listen(Duration patience) {
        std::vector<pollfd> sockets{{service_.get(), POLLIN, 0}};
        for (const auto& entry : connections_)
            sockets.push_back({entry.second.socket.get(), POLLIN, 0});
        const timespec timeout{.tv_sec = 0, .tv_nsec = patience / 1ns};
        if (ppoll(sockets.data(), sockets.size(), &timeout, nullptr) <= 0) return;
        size_t index = 0;
        for (auto entry = connections_.begin(); entry != connections_.end();) {
            const bool stays =
                sockets[++index].revents == 0 || hear_host(entry->first, entry->second);
            entry = stays ? std::next(entry) : connections_.erase(entry);
        }
        if (sockets[0].revents != 0) hear_service();
    }

    /// False once the host has left.
    bool hear_host(uint64_t id, const Connection& connection) {
        while (const std::optional<Packet> packet = receive_packet(connection.socket)) {
            if (packet->verb == Verb::wake) continue;
            if (packet->verb != Verb::install && packet->verb != Verb::forget) {
                std::erase_if(domains_,
                              [&](const Domain& domain) { return domain.connection == id; });
                return false;
            }
            Decoder body(packet->body);
            const auto serial = body.next<uint64_t>();
            if (packet->verb == Verb::forget) {
                std::erase_if(domains_,
                              [&](const Domain& domain) { return domain.serial == serial; });
                continue;
            }
            Domain& domain = *domains_.insert(domains_.begin(), Domain{id, serial, {}});
            for (Member& member : body.next<Members>())
                domain.members[member.id] = std::move(member);
            send_packet(connection.socket, Verb::install, encode(serial));
        }
        return true;
    }

    void hear_service() {
        std::optional<Packet> packet = receive_packet(service_);
        if (!packet) return;
        dismissed_ = packet->verb != Verb::connect;
        if (dismissed_) return;
        Decoder body(packet->body);
        const auto id = body.next<uint64_t>();
        const auto added = connections_.try_emplace(
            ++connections_made_, packet->files.at(channel_memory), body.next<Geometry>(),
            std::move(packet->files.at(channel_socket)));
        send_packet(added.first->second.socket, Verb::ready, encode(id, addresses_));
    }

    const Fd& service_;
    std::map<uint64_t, Plugin> plugins_;
    Addresses addresses_;
    Domains domains_;
    std::map<uint64_t, Connection> connections_;
    uint64_t connections_made_ = 0;
    uint64_t commands_ = 0;
    std::vector<std::byte> packed_;
    bool dismissed_ = false;
};

}  // namespace

int run_worker(uint64_t cpus, std::span<const std::string> plugins) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_NAME, "softdpu-worker");
    const Fd service(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3));
    dup2(Fd(open("/dev/null", O_RDONLY)).get(), STDIN_FILENO);
    Worker worker(service);
    try {
        confine_to(cpus);
        doca_log_backend_create_standard();
        for (size_t i = 0; i + 1 < plugins.size(); i += 2)
            worker.load(std::stoull(plugins[i]), plugins[i + 1]);
        worker.run();
        return 0;
    } catch (const std::exception& error) {
        send_packet(service, Verb::ended, error.what());
        fflush(nullptr);
        _exit(1);  // A plugin that has failed is in no state to run its destructors.
    }
}

}  // namespace softdpu::urom
