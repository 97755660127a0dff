// libmlx5 would write the chip's own steering entries, so the verbs device takes over its
// mlx5dv_dr_* calls. The queues that they lead to are FlexIO's, and that library serves them.
#pragma once

#include <cstddef>
#include <cstdint>

struct ibv_context;
struct mlx5dv_devx_obj;
struct mlx5dv_dr_action;
struct mlx5dv_dr_domain;
struct mlx5dv_dr_matcher;
struct mlx5dv_dr_rule;
struct mlx5dv_dr_table;

namespace softdpu::device {

/// Each call reports its own failure as that of `diag::current_call`. It then sets errno, and
/// returns null or that number.
class SteeringBridge {
public:
    /// A mask, or a value.
    struct Match {
        const void* bytes = nullptr;
        size_t size = 0;
    };

    /// `type` is a mlx5dv_dr_domain_type.
    virtual mlx5dv_dr_domain* make_domain(ibv_context* context, int type) const = 0;
    virtual mlx5dv_dr_table* make_table(mlx5dv_dr_domain* domain, uint32_t level) const = 0;
    virtual mlx5dv_dr_matcher* make_matcher(mlx5dv_dr_table* table, uint16_t priority,
                                            uint8_t criteria, Match mask) const = 0;
    virtual mlx5dv_dr_rule* make_rule(mlx5dv_dr_matcher* matcher, Match value, size_t count,
                                      mlx5dv_dr_action* const* actions) const = 0;
    virtual mlx5dv_dr_action* to_queue(mlx5dv_devx_obj* tir) const = 0;
    virtual mlx5dv_dr_action* to_table(mlx5dv_dr_table* table) const = 0;
    virtual mlx5dv_dr_action* to_vport(mlx5dv_dr_domain* domain, uint32_t vport) const = 0;
    /// It drops the frame, or else treats it as a miss.
    virtual mlx5dv_dr_action* to_nowhere(bool drops) const = 0;

    virtual int check(mlx5dv_dr_domain* domain) const = 0;
    virtual int destroy(mlx5dv_dr_domain* domain) const = 0;
    virtual int destroy(mlx5dv_dr_table* table) const = 0;
    virtual int destroy(mlx5dv_dr_matcher* matcher) const = 0;
    virtual int destroy(mlx5dv_dr_rule* rule) const = 0;
    virtual int destroy(mlx5dv_dr_action* action) const = 0;

protected:
    ~SteeringBridge() = default;
};

}  // namespace softdpu::device

/// libflexio exports it.
extern "C" const softdpu::device::SteeringBridge* softdpu_steering_bridge();
