// The exporter's two uses of HTTP: a page that is scraped, and a post.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

namespace softdpu::doca::telemetry {

struct Url {
    /// Reads "[http://]HOST[:PORT][/PATH]", or the same with https.
    static std::optional<Url> parse(std::string_view text);

    bool secure = false;
    std::string host;
    uint16_t port = 0;  ///< 0 if it names none.
    std::string path;
};

/// Serves /metrics for as long as it lives.
class PageServer {
public:
    /// Throws std::runtime_error if it cannot listen.
    PageServer(const Url& where, std::function<std::string()> page);
    ~PageServer();

private:
    struct Running;
    std::unique_ptr<Running> running_;
};

/// Returns why it failed, or nothing.
std::optional<std::string> post_json(const Url& where, const std::string& body);

}  // namespace softdpu::doca::telemetry
