#include "doca/telemetry_exporter/http.hpp"

#include <fmt/format.h>
#include <httplib.h>

#include <charconv>

#include "base/wait.hpp"
#include "doca/telemetry_exporter/background.hpp"

namespace softdpu::doca::telemetry {

std::optional<Url> Url::parse(std::string_view text) {
    Url url;
    url.secure = text.starts_with("https://");
    if (url.secure || text.starts_with("http://")) text.remove_prefix(text.find("//") + 2);
    if (const size_t slash = text.find('/'); slash != std::string_view::npos) {
        url.path = text.substr(slash);
        text = text.substr(0, slash);
    }
    if (const size_t colon = text.rfind(':');
        colon != std::string_view::npos && text.back() != ']') {
        const char* last = text.data() + text.size();
        const auto [end, error] = std::from_chars(text.data() + colon + 1, last, url.port);
        if (error != std::errc{} || end != last || url.port == 0) return std::nullopt;
        text = text.substr(0, colon);
    }
    if (text.starts_with('[') && text.ends_with(']')) text = text.substr(1, text.size() - 2);
    if (text.empty()) return std::nullopt;
    url.host = text;
    return url;
}

struct PageServer::Running {
    httplib::Server server;
    std::optional<Background> thread;
};

PageServer::PageServer(const Url& where, std::function<std::string()> page) {
    // The library has the whole process ignore SIGPIPE. Our threads block it, and need no more.
    struct sigaction programs {};
    sigaction(SIGPIPE, nullptr, &programs);
    running_ = std::make_unique<Running>();
    sigaction(SIGPIPE, &programs, nullptr);

    httplib::Server& server = running_->server;
    server.new_task_queue = [] { return new httplib::ThreadPool(4); };
    server.set_keep_alive_max_count(1).set_keep_alive_timeout(1).set_payload_max_length(0);
    // Its default, SO_REUSEPORT, would let two programs share a port and its scrapes.
    server.set_socket_options([](int socket) {
        const int yes = 1;
        setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
    });
    server.Get("/metrics", [page = std::move(page)](const auto&, httplib::Response& response) {
        response.set_content(page(), "text/plain; version=0.0.4; charset=utf-8");
    });
    if (!server.bind_to_port(where.host, where.port)) {
        throw std::runtime_error(
            fmt::format("cannot listen on port {} of {}: it is in use, or not this machine's",
                        where.port, where.host));
    }
    const Background& thread =
        running_->thread.emplace("softdpu-metrics", [&server] { server.listen_after_bind(); });
    // A stop that came sooner would be missed.
    for (Backoff backoff; !server.is_running() && !thread.has_ended();) backoff.pause();
}

PageServer::~PageServer() {
    // A forked child shares the socket, and must not shut it down.
    running_->thread->is_ours() ? running_->server.stop() : static_cast<void>(running_.release());
}

std::optional<std::string> post_json(const Url& where, const std::string& body) {
    std::optional<std::string> failure = "the request could not be made";
    const auto post = [&] {
        const bool is_ipv6 = where.host.find(':') != std::string::npos;
        httplib::Client client(fmt::format("{}://{}{}", where.secure ? "https" : "http",
                                           is_ipv6 ? "[" + where.host + "]" : where.host,
                                           where.port != 0 ? fmt::format(":{}", where.port) : ""));
        client.set_connection_timeout(3s);
        client.set_read_timeout(3s);
        client.set_write_timeout(3s);
        const httplib::Result result = client.Post(where.path, body, "application/json");
        if (!result) {
            failure = fmt::format("it does not answer ({})", httplib::to_string(result.error()));
        } else if (result->status / 100 != 2) {
            failure = fmt::format("it answers with status {}", result->status);
        } else {
            failure.reset();
        }
    };
    { const Background without_sigpipe("softdpu-otlp", post); }
    return failure;
}

}  // namespace softdpu::doca::telemetry
