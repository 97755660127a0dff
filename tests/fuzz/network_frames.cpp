// What another machine sends, before and after the handshake, through a transport with no sockets.
#include <future>

#include "diag/finding.hpp"
#include "fabric/remote/remote_peers.hpp"
#include "fabric/remote/session.hpp"
#include "input_file.hpp"

namespace {

using namespace softdpu;
using namespace softdpu::fabric;

using Messages = std::vector<std::string>;

class Playback final : public Transport {
public:
    explicit Playback(Events& events) : events_(events) {}

    /// Returns once the device thread has had them all, on a session of their own.
    void play(const Messages& messages) {
        std::packaged_task<void()> task([&] {
            events_.accepted(1);
            for (const std::string& message : messages)
                events_.received(1, std::as_bytes(std::span(message)));
            events_.failed(1, false);
        });
        const std::future<void> done = task.get_future();
        {
            const std::lock_guard lock(mutex_);
            task_ = std::move(task);
        }
        signal_eventfd(bell_.get());
        done.wait();
    }

    bool progress() override {
        drain_eventfd(bell_.get());
        const std::lock_guard lock(mutex_);
        if (task_.valid()) std::exchange(task_, {})();
        return false;
    }
    bool listen(lab::NetAddress /*address*/) override { return true; }
    SessionId dial(lab::NetAddress /*address*/) override { return 0; }
    void send(SessionId /*session*/, Bytes /*head*/, Bytes /*body*/) override {}
    std::vector<std::byte> address_of(SessionId /*session*/) override { return {}; }
    void establish(SessionId /*session*/, Bytes /*far_address*/) override {}
    void announce_exit(SessionId /*session*/) override {}
    void close(SessionId /*session*/) override {}
    bool arm() override { return true; }
    std::vector<int> descriptors() const override { return {bell_.get()}; }
    Signature sign(std::string_view /*secret*/, Bytes /*text*/) const override { return {}; }
    bool verify(std::string_view /*secret*/, Bytes /*text*/,
                const Signature& given) const override {
        return given == Signature{};
    }

private:
    Events& events_;
    Fd bell_ = make_eventfd();
    std::mutex mutex_;
    std::packaged_task<void()> task_;
};

Playback* playback = nullptr;

template <class T>
std::string text_of(const T& value) {
    return {reinterpret_cast<const char*>(&value), sizeof value};
}

}  // namespace

Transport* softdpu_make_transport(lab::NetAddress /*own*/, Transport::Events& events) {
    return playback = new Playback(events);
}

extern "C" int LLVMFuzzerInitialize(int* /*count*/, char*** /*words*/) {
    const Fd config = name_as_file(
        "SOFTDPU_CONFIG", "[network]\nsecret = 'for this fuzzer only'\nnodes = {0 = '127.0.0.1'}");
    setenv("SOFTDPU_LAB", "fuzz", 1);
    diag::divert_findings([](const diag::Finding&) {});
    own_port_offset();
    return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    Bytes input = std::as_bytes(std::span(data, size));
    Messages messages;
    const auto add = [&](SessionHeader frame, const std::string& body) {
        frame.number = static_cast<uint32_t>(messages.size());
        messages.push_back(text_of(frame) + body);
    };
    if (uint8_t choice = 0; take_from(input, choice) && choice % 4 != 0) {
        add({SessionHeader::Kind::hello}, text_of(Identity{.process = 7, .lab = hash("fuzz")}));
        add({SessionHeader::Kind::proof}, text_of(Transport::Signature{}));
    }
    // A frame's number stands for the length of its body.
    for (SessionHeader frame; take_from(input, frame);) {
        const size_t length = std::min<size_t>(frame.number % 1024, input.size());
        add(frame, {reinterpret_cast<const char*>(input.data()), length});
        input = input.subspan(length);
    }
    playback->play(messages);
    return 0;
}
