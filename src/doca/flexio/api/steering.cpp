#include "doca/flexio/steering.hpp"

#include "doca/flexio/ethernet.hpp"

namespace softdpu::doca::flexio {
namespace {

/// Returns 0 or an errno.
template <class Body>
int steering_call(Body body) {
    const diag::Call call = diag::current_call;
    try {
        const std::lock_guard lock(steering_lock());
        body();
        return 0;
    } catch (...) {
        switch (report_exception(call)) {
            case DOCA_ERROR_IN_USE: return errno = EBUSY;
            case DOCA_ERROR_NOT_SUPPORTED: return errno = EOPNOTSUPP;
            case DOCA_ERROR_NO_MEMORY: return errno = ENOMEM;
            default: return errno = EINVAL;
        }
    }
}

/// `make` calls `create` with the place that it is given.
template <class T, class Make>
typename T::CType* steering_object(Make make) {
    typename T::CType* made = nullptr;
    steering_call([&] { make(&made); });
    return made;
}

class Bridge final : public device::SteeringBridge {
    mlx5dv_dr_domain* make_domain(ibv_context* context, int type) const override {
        return steering_object<SteeringDomain>([&](auto made) {
            create<SteeringDomain>(made, function_of(context),
                                   static_cast<Direction>(in_range(type, 0, 2, "the type")));
        });
    }

    mlx5dv_dr_table* make_table(mlx5dv_dr_domain* domain, uint32_t level) const override {
        return steering_object<SteeringTable>(
            [&](auto made) { create<SteeringTable>(made, live<SteeringDomain>(domain), level); });
    }

    mlx5dv_dr_matcher* make_matcher(mlx5dv_dr_table* table, uint16_t priority, uint8_t criteria,
                                    Match mask) const override {
        return steering_object<Matcher>([&](auto made) {
            create<Matcher>(made, live<SteeringTable>(table), priority,
                            checked_mask(match_bytes(mask), criteria));
        });
    }

    mlx5dv_dr_rule* make_rule(mlx5dv_dr_matcher* matcher, Match value, size_t count,
                              mlx5dv_dr_action* const* actions) const override {
        return steering_object<SteeringRule>([&](auto made) {
            if (count != 1)
                refuse_argument(fmt::format("a rule needs one destination, and has {}", count));
            create<SteeringRule>(made, live<Matcher>(matcher), match_bytes(value),
                                 live<SteeringAction>(*non_null(actions, "the actions")));
        });
    }

    mlx5dv_dr_action* to_queue(mlx5dv_devx_obj* tir) const override {
        return steering_object<SteeringAction>([&](auto made) {
            const auto* queue = find<Rq, mlx5dv_devx_obj>(address_of(tir));
            if (queue == nullptr) detail::refuse_handle(address_of(tir), "mlx5dv_devx_obj");
            create<SteeringAction>(
                made, SteeringAction::Queue{queue->ring().port().get(), queue->ring().id()});
        });
    }

    mlx5dv_dr_action* to_table(mlx5dv_dr_table* table) const override {
        return steering_object<SteeringAction>(
            [&](auto made) { create<SteeringAction>(made, live<SteeringTable>(table)); });
    }

    mlx5dv_dr_action* to_vport(mlx5dv_dr_domain* domain, uint32_t vport) const override {
        return steering_object<SteeringAction>(
            [&](auto made) { create<SteeringAction>(made, live<SteeringDomain>(domain), vport); });
    }

    mlx5dv_dr_action* to_nowhere(bool drops) const override {
        return steering_object<SteeringAction>(
            [&](auto made) { create<SteeringAction>(made, drops); });
    }

    int check(mlx5dv_dr_domain* domain) const override {
        return steering_call([&] { live<SteeringDomain>(domain); });
    }
    int destroy(mlx5dv_dr_domain* domain) const override {
        return steering_call([&] { doca::destroy<SteeringDomain>(domain); });
    }
    int destroy(mlx5dv_dr_table* table) const override {
        return steering_call([&] { doca::destroy<SteeringTable>(table); });
    }
    int destroy(mlx5dv_dr_matcher* matcher) const override {
        return steering_call([&] { doca::destroy<Matcher>(matcher); });
    }
    int destroy(mlx5dv_dr_rule* rule) const override {
        return steering_call([&] { doca::destroy<SteeringRule>(rule); });
    }
    int destroy(mlx5dv_dr_action* action) const override {
        return steering_call([&] { doca::destroy<SteeringAction>(action); });
    }
};

}  // namespace
}  // namespace softdpu::doca::flexio

const softdpu::device::SteeringBridge* softdpu_steering_bridge() {
    static constinit softdpu::doca::flexio::Bridge bridge;
    return &bridge;
}
