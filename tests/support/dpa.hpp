#pragma once

#include <doca_dpa.h>

#include "support/api.hpp"

namespace softdpu::test {

/// A started DPA context. What it makes lasts as long as it does.
class Dpa {
public:
    Dpa(const Card& card, doca_dpa_app* app,
        const std::function<void(doca_dpa*)>& configure = nullptr)
        : card(card), dpa(query(doca_dpa_create, card.dev), doca_dpa_destroy) {
        OK(doca_dpa_set_app(dpa, app));
        if (configure) configure(dpa);
        OK(doca_dpa_start(dpa));
    }
    ~Dpa() {
        for (; !clean_ups_.empty(); clean_ups_.pop_back()) clean_ups_.back()();
    }

    template <class T>
    T* keep(T* handle, doca_error_t (*destroy)(T*)) {
        clean_ups_.emplace_back([=] { destroy(handle); });
        return handle;
    }

    template <class... Arguments>
    uint64_t rpc(doca_dpa_func_t* function, Arguments... arguments) const {
        uint64_t result = 0;
        OK(doca_dpa_rpc(dpa, function, &result, arguments...));
        return result;
    }

    /// A copy of `value` in the DPA's heap.
    template <class T>
    uint64_t place(T value) {
        const uint64_t address = query(doca_dpa_mem_alloc, dpa, sizeof value);
        OK(doca_dpa_h2d_memcpy(dpa, address, &value, sizeof value));
        return address;
    }

    template <class T>
    T fetch(uint64_t address) const {
        T value{};
        OK(doca_dpa_d2h_memcpy(dpa, &value, address, sizeof value));
        return value;
    }

    uint64_t handle_of(doca_sync_event* event) const {
        return query(doca_sync_event_get_dpa_handle, event, dpa);
    }

    /// Started, and not yet run.
    doca_dpa_thread* thread(doca_dpa_func_t* function, uint64_t argument) {
        doca_dpa_thread* made = keep(query(doca_dpa_thread_create, dpa), doca_dpa_thread_destroy);
        OK(doca_dpa_thread_set_func_arg(made, function, argument));
        OK(doca_dpa_thread_start(made));
        return made;
    }

    doca_dpa_completion* completion(unsigned size, doca_dpa_thread* woken = nullptr) {
        auto* made =
            keep(query(doca_dpa_completion_create, dpa, size), doca_dpa_completion_destroy);
        if (woken != nullptr) OK(doca_dpa_completion_set_thread(made, woken));
        OK(doca_dpa_completion_start(made));
        return made;
    }

    /// The handle with which kernels wake `woken`.
    uint64_t notifier(doca_dpa_thread* woken) {
        auto* made = keep(query(doca_dpa_notification_completion_create, dpa, woken),
                          doca_dpa_notification_completion_destroy);
        OK(doca_dpa_notification_completion_start(made));
        return query(doca_dpa_notification_completion_get_dpa_handle, made);
    }

    uint64_t async_ops(doca_dpa_completion* attached, uint64_t user_data = 0) {
        auto* made =
            keep(query(doca_dpa_async_ops_create, dpa, 64, user_data), doca_dpa_async_ops_destroy);
        OK(doca_dpa_async_ops_attach(made, attached));
        OK(doca_dpa_async_ops_start(made));
        return query(doca_dpa_async_ops_get_dpa_handle, made);
    }

    const Card& card;
    Own<doca_dpa> dpa;

private:
    std::vector<std::function<void()>> clean_ups_;
};

}  // namespace softdpu::test
