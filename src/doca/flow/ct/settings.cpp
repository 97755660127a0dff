#include "doca/flow/ct/settings.hpp"

#include <bit>

#include "doca/common/object/violation.hpp"

namespace softdpu::doca {

void CtLimits::set(uint32_t ip4, uint32_t ip6, uint32_t total) {
    connections = static_cast<uint32_t>(in_range(total != 0 ? total : uint64_t{ip4} + ip6, 0,
                                                 net::ConnectionTable::most_connections,
                                                 "the number of connections"));
}

void CtSettings::set_direction(bool reply, bool inner, const doca_flow_meta* zone_mask,
                               const doca_flow_meta* modify_mask) {
    net::TupleSource source{.inner = inner};
    for (uint8_t word = 0; zone_mask != nullptr && word <= DOCA_FLOW_META_SCRATCH_PAD_MAX; ++word) {
        const uint32_t mask = word == 0 ? zone_mask->pkt_meta : zone_mask->u32[word - 1];
        if (mask == 0) continue;
        if (source.zone_mask != 0) refuse_unsupported(zones_in_several_words);
        source = {inner, word, mask};
    }
    sources[reply] = source;
    modify_masks[reply] = {};
    if (modify_mask != nullptr)
        modify_masks[reply] = {modify_mask->pkt_meta, std::to_array(modify_mask->u32)};
}

void CtSettings::check_queue(uint16_t queue) const {
    check_range(queue, first_queue, first_queue + queues + control_queues - 1,
                "the CT queue, which is numbered on from the pipes' queues,");
}

uint32_t& CtSettings::zone_word(doca_flow_meta& meta, bool reply) const {
    const uint8_t word = sources[reply].zone_word;
    return word == 0 ? meta.pkt_meta : meta.u32[word - 1];
}

uint32_t CtSettings::zone_offset(bool reply) const {
    return static_cast<uint32_t>(std::countr_zero(be32toh(sources[reply].zone_mask))) % 32;
}

void CtSettings::set_zone(doca_flow_meta& meta, uint32_t zone, bool reply) const {
    const uint32_t mask = sources[reply].zone_mask;
    uint32_t& word = zone_word(meta, reply);
    word = (word & ~mask) | (htobe32(zone << zone_offset(reply)) & mask);
}

}  // namespace softdpu::doca
