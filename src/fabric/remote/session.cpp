#include "fabric/remote/session.hpp"

#include <unistd.h>

#include "diag/finding.hpp"
#include "fabric/local/peer.hpp"
#include "lab/settings.hpp"

namespace softdpu::fabric {
namespace {

/// Silence is counted in our own beats, so time that this process spent stopped does not count.
constexpr unsigned beats_per_timeout = 8;

Identity fresh_identity() {
    const lab::Settings& settings = lab::settings();
    return {
        self().id(), hash(settings.lab), {random_word(), random_word()}, settings.node, getpid()};
}

/// What a proof or a welcome signs, followed by the signer's address. Both nonces are in it, so it
/// is good for one session only.
struct SignedHandshake {
    uint64_t kind = 0;
    uint64_t losses = 0;
    Identity signer;
    Identity verifier;
};
static_assert(std::has_unique_object_representations_v<SignedHandshake>);

std::vector<std::byte> joined(Bytes first, Bytes second) {
    std::vector<std::byte> both(first.size() + second.size());
    std::copy(second.begin(), second.end(), std::copy(first.begin(), first.end(), both.begin()));
    return both;
}

}  // namespace

Sessions::Sessions(Owner& owner)
    : owner_(owner),
      config_(lab::settings().topology.network),
      transport_(load_transport(config_.nodes.at(lab::settings().node), *this)) {}

Sessions::Id Sessions::dial(lab::NetAddress address) {
    const Id id = transport_->dial(address);
    const Session& session = sessions_[id] = {SessionHeader::Kind::challenge, fresh_identity()};
    send(id, {SessionHeader::Kind::hello}, bytes_of(session.own));
    return id;
}

// The oldest goes, but one that is in the middle of a handshake only if all of them are.
void Sessions::make_room_for_stranger() {
    size_t strangers = 0;
    std::optional<std::pair<bool, Id>> first_to_go;
    for (const auto& [id, session] : sessions_) {
        if (!session.stranger()) continue;
        ++strangers;
        const std::pair rank(session.expected == SessionHeader::Kind::proof, id);
        first_to_go = std::min(first_to_go.value_or(rank), rank);
    }
    if (first_to_go && strangers >= most_strangers) end(first_to_go->second);
}

void Sessions::accepted(Id id) {
    if (exiting_) return transport_->close(id);
    make_room_for_stranger();
    sessions_[id] = {SessionHeader::Kind::hello, fresh_identity()};
}

void Sessions::send(Id session, SessionHeader frame, Bytes head, Bytes body) {
    const auto found = sessions_.find(session);
    if (found == sessions_.end()) return;
    if (head.size() > longest_head) throw std::length_error("the head of a frame is too long");
    frame.number = found->second.sent++;
    std::array<std::byte, sizeof frame + longest_head> start;
    std::memcpy(start.data(), &frame, sizeof frame);
    std::copy(head.begin(), head.end(), start.begin() + sizeof frame);
    transport_->send(session, std::span(start).first(sizeof frame + head.size()), body);
}

void Sessions::close(Id session) {
    sessions_.erase(session);
    transport_->close(session);
}

void Sessions::announce_exit() {
    exiting_ = true;
    std::vector<Id> unopened;
    for (const auto& [id, session] : sessions_) {
        transport_->announce_exit(id);
        if (session.expected) unopened.push_back(id);
    }
    for (const Id id : unopened) end(id);
}

void Sessions::end(Id id, Ending why) {
    if (!sessions_.contains(id)) return;
    close(id);
    owner_.ended(id, why);
}

// UCX is C, so no exception may leave this.
void Sessions::received(Id id, Bytes message) try {
    const auto found = sessions_.find(id);
    if (found == sessions_.end()) return;
    Session& session = found->second;
    SessionHeader frame;
    if (!take_from(message, frame) || frame.number != session.received++) return end(id);
    if (!session.expected) {
        session.silent_beats = 0;
        if (frame.kind != SessionHeader::Kind::heartbeat && !owner_.heard(id, frame, message))
            end(id);
        return;
    }
    const bool called_us = session.expected == SessionHeader::Kind::hello ||
                           session.expected == SessionHeader::Kind::proof;
    if (session.expected != SessionHeader::Kind::refusal &&
        shake_hands(id, session, frame, message))
        return;
    if (!called_us) return end(id, Ending::refused);

    // The session stays for a moment, so that the refusal gets out. Anything more on it ends it.
    session.expected = SessionHeader::Kind::refusal;
    send(id, {SessionHeader::Kind::refusal});
    diag::report(
        {diag::config_invalid,
         "refused a network peer whose secret, lab or SoftDPU release is not this process's",
         0,
         {},
         diag::Severity::note});
} catch (const std::exception& error) {
    diag::report({diag::system_failure, error.what(), 0});
    end(id);
}

bool Sessions::shake_hands(Id id, Session& session, const SessionHeader& frame, Bytes body) {
    using Kind = SessionHeader::Kind;
    if (frame.kind != session.expected || frame.version != protocol_version) return false;
    if (frame.kind == Kind::hello || frame.kind == Kind::challenge) {
        if (!take_from(body, session.far_end) || session.far_end.lab != session.own.lab)
            return false;
        if (frame.kind == Kind::hello) {
            send(id, {Kind::challenge}, bytes_of(session.own));
        } else {
            prove(id, session, Kind::proof);
        }
        session.expected = frame.kind == Kind::hello ? Kind::proof : Kind::welcome;
        return true;
    }

    const SignedHandshake handshake{static_cast<uint64_t>(frame.kind), frame.first, session.far_end,
                                    session.own};
    Transport::Signature signature{};
    if (!take_from(body, signature) ||
        !transport_->verify(config_.secret, joined(bytes_of(handshake), body), signature))
        return false;
    session.expected.reset();
    session.silent_beats = 0;
    // Before the welcome, whose count of losses this may raise.
    owner_.opened(id, session.far_end, frame.first);
    if (frame.kind == Kind::proof) prove(id, session, Kind::welcome);
    transport_->establish(id, body);
    return true;
}

void Sessions::prove(Id id, const Session& session, SessionHeader::Kind kind) {
    const SignedHandshake handshake{static_cast<uint64_t>(kind),
                                    owner_.losses_of(session.far_end.process), session.own,
                                    session.far_end};
    const std::vector<std::byte> address = transport_->address_of(id);
    send(id, {.kind = kind, .first = handshake.losses},
         transport_->sign(config_.secret, joined(bytes_of(handshake), address)), address);
}

Time Sessions::keep_alive(Time now) {
    if (sessions_.empty()) return never;
    if (now < next_beat_) return next_beat_;
    next_beat_ = now + Duration(config_.timeout) / beats_per_timeout;
    std::vector<Id> silent;
    for (auto& [id, session] : sessions_) {
        if (++session.silent_beats > beats_per_timeout) {
            silent.push_back(id);
        } else if (!session.expected) {
            send(id, {SessionHeader::Kind::heartbeat});
        }
    }
    for (const Id id : silent) end(id);
    return next_beat_;
}

}  // namespace softdpu::fabric
