#include "doca/verbs/state_changes.hpp"

#include <fmt/ranges.h>

#include "doca/common/object/violation.hpp"

namespace softdpu::doca {
namespace {

/// A bit of DOCA's mask, and the attribute of libibverbs that it belongs to.
struct MaskBit {
    uint32_t bit;
    const char* name;
    uint32_t attribute;
    bool has_default = false;
    bool only_reliable = false;
};

constexpr std::array mask_bits{
    MaskBit{DOCA_VERBS_QP_ATTR_ALLOW_REMOTE_WRITE, "ALLOW_REMOTE_WRITE", IBV_QP_ACCESS_FLAGS},
    MaskBit{DOCA_VERBS_QP_ATTR_ALLOW_REMOTE_READ, "ALLOW_REMOTE_READ", IBV_QP_ACCESS_FLAGS, false,
            true},
    MaskBit{DOCA_VERBS_QP_ATTR_ATOMIC_MODE, "ATOMIC_MODE", IBV_QP_ACCESS_FLAGS, true, true},
    MaskBit{DOCA_VERBS_QP_ATTR_PKEY_INDEX, "PKEY_INDEX", IBV_QP_PKEY_INDEX},
    MaskBit{DOCA_VERBS_QP_ATTR_PORT_NUM, "PORT_NUM", IBV_QP_PORT},
    MaskBit{DOCA_VERBS_QP_ATTR_PATH_MTU, "PATH_MTU", IBV_QP_PATH_MTU},
    MaskBit{DOCA_VERBS_QP_ATTR_RQ_PSN, "RQ_PSN", IBV_QP_RQ_PSN},
    MaskBit{DOCA_VERBS_QP_ATTR_SQ_PSN, "SQ_PSN", IBV_QP_SQ_PSN},
    MaskBit{DOCA_VERBS_QP_ATTR_DEST_QP_NUM, "DEST_QP_NUM", IBV_QP_DEST_QPN},
    MaskBit{DOCA_VERBS_QP_ATTR_AH_ATTR, "AH_ATTR", IBV_QP_AV},
    MaskBit{DOCA_VERBS_QP_ATTR_MIN_RNR_TIMER, "MIN_RNR_TIMER", IBV_QP_MIN_RNR_TIMER},
    MaskBit{DOCA_VERBS_QP_ATTR_ACK_TIMEOUT, "ACK_TIMEOUT", IBV_QP_TIMEOUT},
    MaskBit{DOCA_VERBS_QP_ATTR_RETRY_CNT, "RETRY_CNT", IBV_QP_RETRY_CNT},
    MaskBit{DOCA_VERBS_QP_ATTR_RNR_RETRY, "RNR_RETRY", IBV_QP_RNR_RETRY},
    MaskBit{DOCA_VERBS_QP_ATTR_MAX_QP_RD_ATOMIC, "MAX_QP_RD_ATOMIC", IBV_QP_MAX_QP_RD_ATOMIC, true},
    MaskBit{DOCA_VERBS_QP_ATTR_MAX_DEST_RD_ATOMIC, "MAX_DEST_RD_ATOMIC", IBV_QP_MAX_DEST_RD_ATOMIC,
            true}};

ibv_qp_state state_of(doca_verbs_qp_state state) {
    return in_range(state, 0, DOCA_VERBS_QP_STATE_ERR, "the state") == DOCA_VERBS_QP_STATE_ERR
               ? IBV_QPS_ERR
               : static_cast<ibv_qp_state>(state);
}

/// The device's mask for the step.
uint32_t checked_mask(const verbs::QueuePair& pair, ibv_qp_state from, ibv_qp_state to,
                      uint32_t mask) {
    const device::Service service = pair.options().service;
    const verbs::Step step = verbs::checked_step(service, from, to, pair.subject);
    uint32_t attributes = IBV_QP_STATE | step.required;
    uint32_t unknown =
        mask & ~uint32_t{DOCA_VERBS_QP_ATTR_NEXT_STATE | DOCA_VERBS_QP_ATTR_CURRENT_STATE};
    std::vector<std::string> missing;
    std::vector<std::string> extra;
    for (const MaskBit& each : mask_bits) {
        const uint32_t attribute =
            each.only_reliable && service != device::Service::reliable ? 0 : each.attribute;
        const std::string name = fmt::format("DOCA_VERBS_QP_ATTR_{}", each.name);
        if ((mask & each.bit) == 0) {
            if ((step.required & attribute) != 0 && !each.has_default) missing.push_back(name);
        } else if (((step.required | step.optional) & attribute) == 0) {
            extra.push_back(name);
        } else {
            attributes |= attribute;
        }
        unknown &= ~each.bit;
    }
    if (unknown != 0) extra.push_back(fmt::format("{:#x}", unknown));
    if (missing.empty() && extra.empty()) return attributes;
    refuse_argument(fmt::format("{} from {} to {} {} {}", verbs::to_string(service),
                                verbs::to_string(from), verbs::to_string(to),
                                missing.empty() ? "does not take" : "also needs",
                                fmt::join(missing.empty() ? extra : missing, " | ")));
}

ib_uverbs_qp_dest path_of(const QpChange& change) {
    const VerbsPath& path = live<PathAttributes>(non_null(change.path, "the ah_attr"));
    if (path.type != DOCA_VERBS_ADDR_TYPE_IPv4 && path.type != DOCA_VERBS_ADDR_TYPE_IPv6)
        refuse_argument("the port is Ethernet, so the address type must be IPv4 or IPv6");
    ib_uverbs_qp_dest result{.sgid_index = path.gid_index, .is_global = 1, .port_num = 1};
    std::ranges::copy(path.gid.raw, result.dgid);
    return result;
}

}  // namespace

verbs::Attributes translate_change(verbs::QueuePair& pair, const QpChange& change, uint32_t mask) {
    const auto has = [&](uint32_t bit) { return (mask & bit) != 0; };
    const verbs::Attributes now = pair.query();
    const auto from = static_cast<ibv_qp_state>(now.qp_state);
    if (has(DOCA_VERBS_QP_ATTR_CURRENT_STATE) && state_of(change.current_state) != from)
        refuse_state(pair.subject,
                     fmt::format("the queue pair's current state is {}", verbs::to_string(from)));
    const ibv_qp_state to = has(DOCA_VERBS_QP_ATTR_NEXT_STATE) ? state_of(change.next_state) : from;

    const auto narrow = [&](uint32_t bit, uint32_t value, uint32_t most, const char* name) {
        return static_cast<uint8_t>(has(bit) ? in_range(value, 0, most, name) : 0);
    };
    const auto right = [&](uint32_t bit, bool allowed, uint32_t flag) {
        return has(bit) ? (allowed ? flag : 0) : now.qp_access_flags & flag;
    };
    // The card counts these as a power of two, so there is always room for one.
    const auto reads = [&](uint32_t bit, uint8_t count) {
        return std::max<uint8_t>(has(bit) ? count : 1, 1);
    };
    const uint32_t attributes = checked_mask(pair, from, to, mask);
    return {
        .dest = has(DOCA_VERBS_QP_ATTR_AH_ATTR) ? path_of(change) : ib_uverbs_qp_dest{},
        .attr_mask = attributes,
        .rq_psn = change.receive_psn,
        .sq_psn = change.send_psn,
        .dest_qp_num = change.far_number,
        .qp_access_flags =
            right(DOCA_VERBS_QP_ATTR_ALLOW_REMOTE_WRITE, change.allows_write != 0,
                  IBV_ACCESS_REMOTE_WRITE) |
            right(DOCA_VERBS_QP_ATTR_ALLOW_REMOTE_READ, change.allows_read != 0,
                  IBV_ACCESS_REMOTE_READ) |
            right(DOCA_VERBS_QP_ATTR_ATOMIC_MODE,
                  change.atomic_mode != DOCA_VERBS_QP_ATOMIC_MODE_NONE, IBV_ACCESS_REMOTE_ATOMIC),
        .pkey_index = change.pkey_index,
        .qp_state = static_cast<uint8_t>(to),
        .path_mtu =
            static_cast<uint8_t>(IBV_MTU_256 + narrow(DOCA_VERBS_QP_ATTR_PATH_MTU, change.mtu,
                                                      DOCA_MTU_SIZE_4K_BYTES, "path_mtu")),
        .max_rd_atomic = reads(DOCA_VERBS_QP_ATTR_MAX_QP_RD_ATOMIC, change.reads_out),
        .max_dest_rd_atomic = reads(DOCA_VERBS_QP_ATTR_MAX_DEST_RD_ATOMIC, change.reads_in),
        .min_rnr_timer =
            narrow(DOCA_VERBS_QP_ATTR_MIN_RNR_TIMER, change.receive_timer, 31, "min_rnr_timer"),
        .port_num = narrow(DOCA_VERBS_QP_ATTR_PORT_NUM, change.port, UINT8_MAX, "port_num"),
        .timeout = narrow(DOCA_VERBS_QP_ATTR_ACK_TIMEOUT, change.timeout, 31, "ack_timeout"),
        .retry_cnt = narrow(DOCA_VERBS_QP_ATTR_RETRY_CNT, change.retries, 7, "retry_cnt"),
        .rnr_retry = narrow(DOCA_VERBS_QP_ATTR_RNR_RETRY, change.receive_retries, 7, "rnr_retry")};
}

QpChange translate_state(const verbs::Attributes& now) {
    const auto state = now.qp_state <= IBV_QPS_RTS ? static_cast<doca_verbs_qp_state>(now.qp_state)
                                                   : DOCA_VERBS_QP_STATE_ERR;
    const auto allows = [&](uint32_t flag) { return (now.qp_access_flags & flag) != 0 ? 1 : 0; };
    return {.next_state = state,
            .current_state = state,
            .mtu = now.path_mtu != 0 ? static_cast<doca_mtu_size>(now.path_mtu - IBV_MTU_256)
                                     : DOCA_MTU_SIZE_4K_BYTES,
            .receive_psn = now.rq_psn,
            .send_psn = now.sq_psn,
            .far_number = now.dest_qp_num,
            .allows_write = allows(IBV_ACCESS_REMOTE_WRITE),
            .allows_read = allows(IBV_ACCESS_REMOTE_READ),
            .atomic_mode = static_cast<doca_verbs_qp_atomic_type>(allows(IBV_ACCESS_REMOTE_ATOMIC)),
            .port = now.port_num,
            .timeout = now.timeout,
            .retries = now.retry_cnt,
            .receive_retries = now.rnr_retry,
            .receive_timer = now.min_rnr_timer,
            .reads_out = now.max_rd_atomic,
            .reads_in = now.max_dest_rd_atomic};
}

}  // namespace softdpu::doca
