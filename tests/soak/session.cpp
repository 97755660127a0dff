#include "soak/session.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <random>

#include "base/wait.hpp"

namespace softdpu::test::soak {

uint32_t draw(uint32_t limit) {
    static std::mt19937 random(std::stoul(environment("SEED")));
    return static_cast<uint32_t>(random() % limit);
}

std::string sealed(size_t length) {
    const std::string body = pattern(length - 8, draw(UINT32_MAX));
    const uint64_t sum = hash(body);
    return body + as_text(&sum, sizeof sum);
}

void give_up(const std::string& why) {
    std::fprintf(stderr, "soak: %s\n", why.c_str());
    _exit(1);
}

void verify(std::string_view bytes) {
    const uint64_t sum = hash(bytes.substr(0, bytes.size() - 8));
    if (!bytes.ends_with(as_text(&sum, sizeof sum))) give_up("data was corrupted");
}

void end_round(const Channel& parent) {
    if (parent.has_message()) parent.send(parent.receive());
}

void for_ever(const std::function<void(const Card&)>& session) {
    for (const Card card;; Backoff().pause()) {
        try {
            session(card);
        } catch (const std::runtime_error& error) {
            if (std::string_view(error.what()).ends_with("never came true")) give_up("a wait hung");
        }
        for (const auto& [rule, message] : take_findings_with_messages()) {
            if (rule != "peer-lost" && rule != "peer-not-found" && rule != "peer-stopped")
                give_up(fmt::format("found {}: {}", rule, message));
        }
    }
}

}  // namespace softdpu::test::soak
