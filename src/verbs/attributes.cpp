#include "verbs/attributes.hpp"

#include <fmt/ranges.h>

namespace softdpu::verbs {
namespace {

std::optional<Step> step_between(device::Service service, ibv_qp_state from, ibv_qp_state to) {
    const bool datagram = service == device::Service::datagram;
    const auto connected = [&](uint32_t mask) { return datagram ? 0 : mask; };
    const auto reliable = [&](uint32_t mask) {
        return service == device::Service::reliable ? mask : 0;
    };
    const uint32_t key_or_access = datagram ? IBV_QP_QKEY : IBV_QP_ACCESS_FLAGS;
    const uint32_t placing = IBV_QP_PKEY_INDEX | IBV_QP_PORT | key_or_access;
    const uint32_t retries =
        IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC;
    const uint32_t responder = IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER;
    const uint32_t migration = IBV_QP_ALT_PATH | IBV_QP_PATH_MIG_STATE;
    const uint32_t running =
        IBV_QP_CUR_STATE | key_or_access | connected(migration) | reliable(IBV_QP_MIN_RNR_TIMER);
    const auto is = [&](ibv_qp_state first, ibv_qp_state second) {
        return from == first && to == second;
    };

    if (to == IBV_QPS_RESET || (to == IBV_QPS_ERR && from != IBV_QPS_RESET)) return Step{};
    if (is(IBV_QPS_RESET, IBV_QPS_INIT)) return Step{placing, 0};
    if (is(IBV_QPS_INIT, IBV_QPS_INIT)) return Step{0, placing};
    if (is(IBV_QPS_INIT, IBV_QPS_RTR)) {
        return Step{connected(IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN) |
                        reliable(responder),
                    IBV_QP_PKEY_INDEX | key_or_access | connected(IBV_QP_ALT_PATH)};
    }
    if (is(IBV_QPS_RTR, IBV_QPS_RTS)) return Step{IBV_QP_SQ_PSN | reliable(retries), running};
    if (is(IBV_QPS_RTS, IBV_QPS_RTS) || is(IBV_QPS_SQD, IBV_QPS_RTS)) return Step{0, running};
    if (is(IBV_QPS_RTS, IBV_QPS_SQD)) return Step{0, IBV_QP_EN_SQD_ASYNC_NOTIFY};
    if (is(IBV_QPS_SQD, IBV_QPS_SQD)) {
        return Step{0, IBV_QP_PKEY_INDEX | key_or_access | connected(IBV_QP_AV | migration) |
                           reliable(IBV_QP_PORT | retries | responder)};
    }
    if (is(IBV_QPS_SQE, IBV_QPS_RTS)) return Step{0, IBV_QP_CUR_STATE | key_or_access};
    return std::nullopt;
}

std::string attribute_names(uint32_t mask) {
    static constexpr std::array names{"STATE",
                                      "CUR_STATE",
                                      "EN_SQD_ASYNC_NOTIFY",
                                      "ACCESS_FLAGS",
                                      "PKEY_INDEX",
                                      "PORT",
                                      "QKEY",
                                      "AV",
                                      "PATH_MTU",
                                      "TIMEOUT",
                                      "RETRY_CNT",
                                      "RNR_RETRY",
                                      "RQ_PSN",
                                      "MAX_QP_RD_ATOMIC",
                                      "ALT_PATH",
                                      "MIN_RNR_TIMER",
                                      "SQ_PSN",
                                      "MAX_DEST_RD_ATOMIC",
                                      "PATH_MIG_STATE",
                                      "CAP",
                                      "DEST_QPN"};
    std::vector<std::string> found;
    for (size_t bit = 0; bit < 32; ++bit) {
        if ((mask >> bit & 1) != 0)
            found.push_back(bit < names.size() ? fmt::format("IBV_QP_{}", names[bit])
                                               : fmt::format("{:#x}", 1U << bit));
    }
    return fmt::format("{}", fmt::join(found, " | "));
}

void check_values(const Attributes& change, diag::Subject subject) {
    const auto check = [&](uint32_t bit, uint64_t value, uint64_t least, uint64_t most,
                           const char* name) {
        if ((change.attr_mask & bit) != 0) check_range(value, least, most, name, subject);
    };
    check(IBV_QP_PORT, change.port_num, 1, 1, "port_num");
    check(IBV_QP_PKEY_INDEX, change.pkey_index, 0, 0, "pkey_index");
    check(IBV_QP_PATH_MTU, change.path_mtu, IBV_MTU_256, IBV_MTU_4096, "path_mtu");
    check(IBV_QP_MAX_QP_RD_ATOMIC, change.max_rd_atomic, 0, limit::reads_in_flight,
          "max_rd_atomic");
    check(IBV_QP_MAX_DEST_RD_ATOMIC, change.max_dest_rd_atomic, 0, limit::reads_in_flight,
          "max_dest_rd_atomic");
    if ((change.attr_mask & IBV_QP_ALT_PATH) != 0) refuse_unsupported("alternate paths");
    if ((change.attr_mask & IBV_QP_AV) != 0) {
        const ib_uverbs_qp_dest& path = change.dest;
        check_path(path.is_global != 0, path.port_num, path.sgid_index, std::to_array(path.dgid),
                   subject);
    }
}

}  // namespace

const char* to_string(ibv_qp_state state) {
    static constexpr std::array names{"RESET", "INIT", "RTR", "RTS", "SQD", "SQE", "ERR"};
    return names.at(state);
}

const char* to_string(device::Service service) {
    if (service == device::Service::datagram) return "UD";
    return service == device::Service::unreliable ? "UC" : "RC";
}

Step checked_step(device::Service service, ibv_qp_state from, ibv_qp_state to,
                  diag::Subject subject) {
    if (const std::optional<Step> step = step_between(service, from, to)) return *step;
    throw Refusal(
        EINVAL, diag::object_state,
        fmt::format("a queue pair cannot go from {} to {}", to_string(from), to_string(to)),
        subject, "go through RESET, INIT, RTR and RTS in turn; from ERR the only way is to RESET");
}

void check_change(device::Service service, ibv_qp_state from, ibv_qp_state to,
                  const Attributes& change, diag::Subject subject) {
    const std::string way = fmt::format("from {} to {}", to_string(from), to_string(to));
    const Step step = checked_step(service, from, to, subject);
    if ((change.attr_mask & IBV_QP_RATE_LIMIT) != 0) refuse_unsupported("rate limits");
    if (const uint32_t missing = step.required & ~change.attr_mask; missing != 0) {
        refuse_argument(
            fmt::format("{} {} also needs {}", to_string(service), way, attribute_names(missing)),
            subject);
    }
    if (const uint32_t extra = change.attr_mask & ~(step.required | step.optional | IBV_QP_STATE);
        extra != 0)
        refuse_argument(
            fmt::format("{} {} does not take {}", to_string(service), way, attribute_names(extra)),
            subject);
    check_values(change, subject);
}

void apply_change(Attributes& current, const Attributes& change) {
    // The card's fields are narrower than the library's, and it does not complain.
    const auto take = [&]<class T>(uint32_t bit, T Attributes::*field, uint32_t mask = UINT32_MAX) {
        if ((change.attr_mask & bit) != 0) current.*field = static_cast<T>(change.*field & mask);
    };
    take(IBV_QP_ACCESS_FLAGS, &Attributes::qp_access_flags);
    take(IBV_QP_PORT, &Attributes::port_num);
    take(IBV_QP_QKEY, &Attributes::qkey);
    take(IBV_QP_PATH_MTU, &Attributes::path_mtu);
    take(IBV_QP_TIMEOUT, &Attributes::timeout, 31);
    take(IBV_QP_RETRY_CNT, &Attributes::retry_cnt, 7);
    take(IBV_QP_RNR_RETRY, &Attributes::rnr_retry, 7);
    take(IBV_QP_MIN_RNR_TIMER, &Attributes::min_rnr_timer, 31);
    take(IBV_QP_RQ_PSN, &Attributes::rq_psn, 0xff'ffff);
    take(IBV_QP_SQ_PSN, &Attributes::sq_psn, 0xff'ffff);
    take(IBV_QP_DEST_QPN, &Attributes::dest_qp_num, 0xff'ffff);
    take(IBV_QP_MAX_QP_RD_ATOMIC, &Attributes::max_rd_atomic);
    take(IBV_QP_MAX_DEST_RD_ATOMIC, &Attributes::max_dest_rd_atomic);
    if ((change.attr_mask & IBV_QP_AV) != 0) current.dest = change.dest;
}

void check_path(bool is_global, uint8_t port, uint8_t gid_index, const device::IpAddress& gid,
                diag::Subject subject) {
    check_range(port, 1, 1, "the address's port_num", subject);
    if (!is_global) {
        throw Refusal(EINVAL, diag::argument_invalid,
                      "a RoCE port has no LIDs, so the address needs a GID", subject,
                      "set is_global, grh.dgid and grh.sgid_index; most programs have an option "
                      "for the GID index, and 3 is IPv4 over RoCE v2");
    }
    check_range(gid_index, 0, device::gid_table_size - 1, "sgid_index", subject);
    if (gid == device::IpAddress{}) refuse_argument("the destination's GID is 0", subject);
    const bool from_ipv4 = gid_index >= 2;
    if (gid_index % 2 == 1 && from_ipv4 != device::is_mapped_ipv4(gid)) {
        throw Refusal(EINVAL, diag::argument_invalid,
                      fmt::format("GID {} is {}, but the destination {} is not", gid_index,
                                  from_ipv4 ? "IPv4" : "IPv6", address_text(gid)),
                      subject, "use the same GID index on both ends");
    }
}

}  // namespace softdpu::verbs
