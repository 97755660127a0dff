#include "fabric/lines.hpp"

#include <unistd.h>

#include "diag/finding.hpp"
#include "fabric/peer.hpp"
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
/// is good for one line only.
struct Testimony {
    uint64_t kind = 0;
    uint64_t losses = 0;
    Identity signer;
    Identity verifier;
};
static_assert(std::has_unique_object_representations_v<Testimony>);

std::vector<std::byte> joined(Bytes first, Bytes second) {
    std::vector<std::byte> both(first.size() + second.size());
    std::copy(second.begin(), second.end(), std::copy(first.begin(), first.end(), both.begin()));
    return both;
}

}  // namespace

Lines::Lines(Owner& owner)
    : owner_(owner),
      config_(lab::settings().topology.network),
      transport_(load_transport(config_.nodes.at(lab::settings().node), *this)) {}

Lines::Id Lines::dial(lab::NetAddress address) {
    const Id id = transport_->dial(address);
    const Line& line = lines_[id] = {Frame::Kind::challenge, fresh_identity()};
    send(id, {Frame::Kind::hello}, bytes_of(line.own));
    return id;
}

// The oldest goes, but one that is in the middle of a handshake only if all of them are.
void Lines::make_room_for_stranger() {
    size_t strangers = 0;
    std::optional<std::pair<bool, Id>> first_to_go;
    for (const auto& [id, line] : lines_) {
        if (!line.stranger()) continue;
        ++strangers;
        const std::pair rank(line.expected == Frame::Kind::proof, id);
        first_to_go = std::min(first_to_go.value_or(rank), rank);
    }
    if (first_to_go && strangers >= most_strangers) end(first_to_go->second);
}

void Lines::accepted(Id id) {
    if (exiting_) return transport_->close(id);
    make_room_for_stranger();
    lines_[id] = {Frame::Kind::hello, fresh_identity()};
}

void Lines::send(Id line, Frame frame, Bytes head, Bytes body) {
    const auto found = lines_.find(line);
    if (found == lines_.end()) return;
    frame.number = found->second.sent++;
    std::array<std::byte, sizeof frame + longest_head> start;
    std::memcpy(start.data(), &frame, sizeof frame);
    std::copy(head.begin(), head.end(), start.begin() + sizeof frame);
    transport_->send(line, std::span(start).first(sizeof frame + head.size()), body);
}

void Lines::close(Id line) {
    lines_.erase(line);
    transport_->close(line);
}

void Lines::announce_exit() {
    exiting_ = true;
    std::vector<Id> unopened;
    for (const auto& [id, line] : lines_) {
        transport_->announce_exit(id);
        if (line.expected) unopened.push_back(id);
    }
    for (const Id id : unopened) end(id);
}

void Lines::end(Id id, Ending why) {
    if (!lines_.contains(id)) return;
    close(id);
    owner_.ended(id, why);
}

// UCX is C, so no exception may leave this.
void Lines::received(Id id, Bytes message) try {
    const auto found = lines_.find(id);
    if (found == lines_.end()) return;
    Line& line = found->second;
    Frame frame;
    if (!take_from(message, frame) || frame.number != line.received++) return end(id);
    if (!line.expected) {
        line.silent_beats = 0;
        if (frame.kind != Frame::Kind::heartbeat && !owner_.heard(id, frame, message)) end(id);
        return;
    }
    const bool called_us =
        line.expected == Frame::Kind::hello || line.expected == Frame::Kind::proof;
    if (line.expected != Frame::Kind::refusal && shake_hands(id, line, frame, message)) return;
    if (!called_us) return end(id, Ending::refused);

    // The line stays for a moment, so that the refusal gets out. Anything more on it ends it.
    line.expected = Frame::Kind::refusal;
    send(id, {Frame::Kind::refusal});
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

bool Lines::shake_hands(Id id, Line& line, const Frame& frame, Bytes body) {
    using Kind = Frame::Kind;
    if (frame.kind != line.expected || frame.version != protocol_version) return false;
    if (frame.kind == Kind::hello || frame.kind == Kind::challenge) {
        if (!take_from(body, line.far_end) || line.far_end.lab != line.own.lab) return false;
        if (frame.kind == Kind::hello) {
            send(id, {Kind::challenge}, bytes_of(line.own));
        } else {
            prove(id, line, Kind::proof);
        }
        line.expected = frame.kind == Kind::hello ? Kind::proof : Kind::welcome;
        return true;
    }

    const Testimony testimony{static_cast<uint64_t>(frame.kind), frame.first, line.far_end,
                              line.own};
    Transport::Signature signature{};
    if (!take_from(body, signature) ||
        !transport_->verify(config_.secret, joined(bytes_of(testimony), body), signature))
        return false;
    line.expected.reset();
    line.silent_beats = 0;
    // Before the welcome, whose count of losses this may raise.
    owner_.opened(id, line.far_end, frame.first);
    if (frame.kind == Kind::proof) prove(id, line, Kind::welcome);
    transport_->establish(id, body);
    return true;
}

void Lines::prove(Id id, const Line& line, Frame::Kind kind) {
    const Testimony testimony{static_cast<uint64_t>(kind), owner_.losses_of(line.far_end.process),
                              line.own, line.far_end};
    const std::vector<std::byte> address = transport_->address_of(id);
    send(id, {.kind = kind, .first = testimony.losses},
         transport_->sign(config_.secret, joined(bytes_of(testimony), address)), address);
}

Time Lines::keep_alive(Time now) {
    if (lines_.empty()) return never;
    if (now < next_beat_) return next_beat_;
    next_beat_ = now + Duration(config_.timeout) / beats_per_timeout;
    std::vector<Id> silent;
    for (auto& [id, line] : lines_) {
        if (++line.silent_beats > beats_per_timeout) {
            silent.push_back(id);
        } else if (!line.expected) {
            send(id, {Frame::Kind::heartbeat});
        }
    }
    for (const Id id : silent) end(id);
    return next_beat_;
}

}  // namespace softdpu::fabric
