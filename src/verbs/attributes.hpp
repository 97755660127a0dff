// What ibv_modify_qp may and must be given at each step from one state to another.
#pragma once

#include "verbs/object.hpp"

namespace softdpu::verbs {

/// The kernel's structure for the command serves to keep the attributes too.
using Attributes = ib_uverbs_modify_qp;

const char* to_string(ibv_qp_state state);
/// "RC", "UC" or "UD".
const char* to_string(device::Service service);

struct Step {
    uint32_t required = 0;
    uint32_t optional = 0;
};

/// The attributes of a step. It refuses one that InfiniBand does not have.
Step checked_step(device::Service service, ibv_qp_state from, ibv_qp_state to,
                  diag::Subject subject);
/// Refuses a step that InfiniBand does not have, or attributes that do not suit it.
void check_change(device::Service service, ibv_qp_state from, ibv_qp_state to,
                  const Attributes& change, diag::Subject subject);
/// Copies the attributes that the mask of `change` names.
void apply_change(Attributes& current, const Attributes& change);

/// Refuses a way to a peer that this port could not take.
void check_path(bool is_global, uint8_t port, uint8_t gid_index, const device::IpAddress& gid,
                diag::Subject subject = {});

}  // namespace softdpu::verbs
