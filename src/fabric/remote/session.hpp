// Sessions to processes on other machines. A session carries nothing until each end has proved that
// it knows the lab's secret, and ends when its far end has been silent for too long.
#pragma once

#include <cstring>
#include <map>
#include <optional>

#include "base/wait.hpp"
#include "fabric/local/arena.hpp"
#include "fabric/remote/transport.hpp"

namespace softdpu::fabric {

/// Begins every message on a session.
struct SessionHeader {
    enum class Kind : uint16_t {
        // The handshake, in order. Its ends are the caller and the callee.
        hello,      ///< The caller's Identity.
        challenge,  ///< The callee's Identity.
        proof,      ///< The caller's signature, then its address; `first` is its count of losses.
        welcome,    ///< The same from the callee.
        refusal,

        heartbeat,
        goodbye,  ///< The process is exiting.
        kick,     ///< `first` is the News.
        follow,   ///< Say when the arena's word at `first` no longer holds `second`.
        changed,
        lookup,  ///< Who holds the entries named? `first` is a token.
        found,
        message,  ///< A Message.
        request,  ///< A RequestHeader, and the first of the `first` bytes that go with it.
        piece,    ///< More of those bytes.
    };

    Kind kind = Kind::heartbeat;
    uint16_t version = protocol_version;
    uint32_t number = 0;
    uint64_t first = 0;
    uint64_t second = 0;
};

struct Identity {
    uint64_t process = 0;
    uint64_t lab = 0;
    std::array<uint64_t, 2> nonce{};
    uint32_t node = 0;
    int32_t pid = 0;
};

template <class T>
Bytes bytes_of(const T& value) {
    return std::as_bytes(std::span(&value, 1));
}

/// Takes a T off the front of `bytes`. False if there are too few.
template <class T>
bool take_from(Bytes& bytes, T& value) {
    if (bytes.size() < sizeof value) return false;
    std::memcpy(static_cast<void*>(&value), bytes.data(), sizeof value);
    bytes = bytes.subspan(sizeof value);
    return true;
}

/// Not thread-safe.
class Sessions final : private Transport::Events {
public:
    using Id = Transport::SessionId;

    enum class Ending {
        broken,
        refused,  ///< Over the secret, the lab or the release.
        exited,   ///< The far end had said that it was exiting.
    };

    class Owner {
    public:
        /// How often this process has given the other up for lost.
        virtual uint64_t losses_of(uint64_t process) const = 0;
        virtual void opened(Id session, const Identity& far_end, uint64_t its_losses) = 0;
        /// False if the frame makes no sense, which ends the session.
        virtual bool heard(Id session, const SessionHeader& frame, Bytes body) = 0;
        /// Also for a session that never opened.
        virtual void ended(Id session, Ending why) = 0;

    protected:
        ~Owner() = default;
    };

    explicit Sessions(Owner& owner);

    Transport& transport() const { return *transport_; }
    Id dial(lab::NetAddress address);
    /// `head` is small, and goes between the frame and `body`.
    void send(Id session, SessionHeader frame, Bytes head = {}, Bytes body = {});
    /// The owner is not told.
    void close(Id session);
    /// Tells every far end, ends the sessions that have not opened, and takes no more callers.
    void announce_exit();
    /// Sends heartbeats and ends silent sessions. Returns when it is next wanted.
    Time keep_alive(Time now);

    static constexpr size_t longest_head = 256;
    /// Callers that have yet to prove themselves. One more takes the place of an earlier one.
    static constexpr size_t most_strangers = 128;

private:
    struct Session {
        /// Whether it is a caller's, and has not been authenticated.
        bool stranger() const {
            return expected == SessionHeader::Kind::hello ||
                   expected == SessionHeader::Kind::proof ||
                   expected == SessionHeader::Kind::refusal;
        }

        /// The frame that the handshake needs next; nothing once it is over.
        std::optional<SessionHeader::Kind> expected;
        Identity own{};
        Identity far_end{};
        uint32_t sent = 0;
        uint32_t received = 0;
        unsigned silent_beats = 0;
    };

    void accepted(Id id) override;
    void received(Id id, Bytes message) override;
    void failed(Id id, bool exited) override { end(id, exited ? Ending::exited : Ending::broken); }

    bool shake_hands(Id id, Session& session, const SessionHeader& frame, Bytes body);
    void prove(Id id, const Session& session, SessionHeader::Kind kind);
    void make_room_for_stranger();
    void end(Id id, Ending why = Ending::broken);

    Owner& owner_;
    const lab::Network& config_;
    std::map<Id, Session> sessions_;
    Time next_beat_{};
    bool exiting_ = false;
    std::unique_ptr<Transport> transport_;
};

}  // namespace softdpu::fabric
