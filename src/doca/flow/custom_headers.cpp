#include "doca/flow/custom_headers.hpp"

#include <deque>

#include "base/fork.hpp"
#include "doca/common/object/violation.hpp"
#include "doca/flow/definitions.hpp"
#include "net/wire/tables.hpp"

namespace softdpu::doca {
namespace {

/// Every sampler that there has been, by number.
struct KnownSamplers {
    struct Known {
        HeaderSampler::Names names;
        const HeaderSampler* sampler;  ///< Null once it is destroyed.
    };

    std::mutex mutex;
    std::deque<Known> all;
};

PerProcess<KnownSamplers> known_samplers;

uint32_t enrol(const HeaderSampler* sampler) {
    KnownSamplers& known = known_samplers.get();
    const std::lock_guard lock(known.mutex);
    const std::string name = fmt::format("custom_header.sampler{}", known.all.size());
    const std::string match = std::string(match_prefix) + name;
    known.all.push_back({{match, match + ".valid", std::string(action_prefix) + name}, sampler});
    return static_cast<uint32_t>(known.all.size() - 1);
}

KnownSamplers::Known& known_as(uint32_t number) {
    const std::lock_guard lock(known_samplers.get().mutex);
    return known_samplers.get().all[number];
}

/// The bytes that hold a sampler's bits.
uint8_t span_of(const HeaderSampler& sampler) {
    const uint32_t end = sampler.bits.offset % 8 + sampler.bits.width;
    if (sampler.bits.width == 0 || end > 64)
        refuse_state(sampler.handle.subject(),
                     "a sampler needs a length, and must lie within 8 bytes");
    return static_cast<uint8_t>((end + 7) / 8);
}

void check_fits(const HeaderSampler& sampler) {
    span_of(sampler);
    const net::CustomHeader& layout = sampler.header.layout;
    const net::LengthRule& length = sampler.option ? layout.option_length : layout.length;
    const uint64_t most_units = (uint64_t{1} << length.field.width) - 1;
    const uint64_t longest = length.fixed_bits + 8 * most_units * length.unit_bytes;
    if (uint64_t{sampler.bits.offset} + sampler.bits.width <= longest) return;
    refuse_argument(fmt::format(
        "a sampler of {} bits at offset {} does not fit in its {}, which has at most {} bits",
        sampler.bits.width, sampler.bits.offset, sampler.option ? "option" : "header", longest));
}

}  // namespace

void CustomHeader::check_unbound() const {
    if (bound)
        refuse_state(handle.subject(), "the header is in a graph that is bound", DOCA_ERROR_IN_USE);
}

net::CustomHeader& CustomHeader::configure() {
    check_unbound();
    return layout;
}

void CustomHeader::check_destroyable() const {
    if (arcs != 0 || !samplers.empty())
        refuse_state(handle.subject(), "the header still has samplers or arcs", DOCA_ERROR_IN_USE);
}

HeaderSampler::HeaderSampler(CustomHeader& header)
    : header(header), number(enrol(this)), names(known_as(number).names) {
    header.samplers.push_back(this);
}

HeaderSampler::~HeaderSampler() {
    std::erase(header.samplers, this);
    const std::lock_guard lock(known_samplers.get().mutex);
    known_samplers.get().all[number].sampler = nullptr;
}

HeaderSampler& HeaderSampler::configure() {
    header.check_unbound();
    return *this;
}

std::optional<net::Field> HeaderSampler::field_named(std::string_view name) {
    const std::lock_guard lock(known_samplers.get().mutex);
    for (const auto& [names, sampler] : known_samplers.get().all) {
        if (sampler == nullptr) continue;
        if (const char* own = &names.present[match_prefix.size()]; name == own)
            return net::Field{net::Layer::sample_present, 0, 1, 0, 1, sampler->number, own};
        const char* own = &names.match[match_prefix.size()];
        if (name != own) continue;
        const uint8_t size = span_of(*sampler);
        const auto [offset, width] = sampler->bits;
        return net::Field{net::Layer::sampled,
                          0,
                          size,
                          static_cast<uint8_t>(8 * size - offset % 8 - width),
                          static_cast<uint8_t>(width),
                          sampler->number,
                          own};
    }
    return std::nullopt;
}

void HeaderGraph::bind() {
    if (bound_) return;
    std::map<uint32_t, net::Sampler> samplers;
    for (const HeaderArc* arc : arcs) {
        if (!arc->udp_port || arc->header == nullptr)
            refuse_state(arc->handle.subject(), "an arc needs a source and a destination");
        arc->header->check_unbound();
        for (const HeaderSampler* sampler : arc->header->samplers) {
            check_fits(*sampler);
            samplers
                .try_emplace(sampler->number,
                             net::Sampler{{}, arc->header->layout, sampler->option, sampler->bits})
                .first->second.udp_ports.push_back(*arc->udp_port);
        }
    }
    const net::TableChange change;
    for (const auto& [number, sampler] : samplers) net::add_sampler(number, sampler);
    for (const HeaderArc* arc : arcs) arc->header->bound = true;
    bound_ = true;
}

void HeaderGraph::unbind() {
    if (!std::exchange(bound_, false)) return;
    const net::TableChange change;
    for (const HeaderArc* arc : arcs) {
        arc->header->bound = false;
        for (const HeaderSampler* sampler : arc->header->samplers)
            net::remove_sampler(sampler->number);
    }
}

void HeaderGraph::check_unbound() const {
    if (bound_) refuse_state(handle.subject(), "the graph is bound", DOCA_ERROR_IN_USE);
}

void HeaderGraph::check_destroyable() const {
    check_unbound();
    if (!arcs.empty())
        refuse_state(handle.subject(), "the graph still has arcs", DOCA_ERROR_IN_USE);
}

HeaderArc::HeaderArc(HeaderGraph& graph) : graph(graph) {
    graph.check_unbound();
    graph.arcs.push_back(this);
}

HeaderArc::~HeaderArc() {
    lead_to(nullptr);
    std::erase(graph.arcs, this);
}

void HeaderArc::lead_to(CustomHeader* next) {
    if (header != nullptr) --header->arcs;
    header = next;
    if (header != nullptr) ++header->arcs;
}

}  // namespace softdpu::doca
