// DOCA Verbs' contexts and domains are libibverbs' own, so that a program can use both libraries.
#pragma once

#include <doca_verbs_bridge.h>

#include "doca/common/object/entry.hpp"
#include "verbs/direct.hpp"

namespace softdpu::doca {

/// The error code that stands for a refusal of the verbs device.
Violation as_violation(const verbs::Refusal& refusal);

/// `entry`, for a call that may meet such a refusal.
template <std::invocable Body>
[[gnu::always_inline]] inline doca_error_t verbs_entry(const char* function, Body&& body) {
    return entry(function, [&] {
        try {
            return body();
        } catch (const verbs::Refusal& refusal) {
            throw as_violation(refusal);
        }
    });
}

/// Counts the objects that need another one to stay.
class Users {
public:
    std::shared_ptr<const void> add() const { return count_; }
    void require_none(diag::Subject subject, const char* who) const;

private:
    std::shared_ptr<const void> count_ = std::make_shared<char>();
};

class VerbsContext {
public:
    using CType = doca_verbs_context;

    explicit VerbsContext(const lab::Function& function);
    explicit VerbsContext(ibv_device* device);
    /// It stays the program's.
    explicit VerbsContext(ibv_context* imported);
    VerbsContext(const VerbsContext&) = delete;
    ~VerbsContext();

    void check_destroyable() const { users.require_none(handle.subject(), "queues or domains"); }
    ibv_context* opened() const { return opened_.get(); }
    /// For a queue that has the handle `own`.
    template <class C>
    verbs::Wrapper wrapper(const Handle<C>& own) const {
        return {own.subject(), events_};
    }
    int event_handle() const { return event_handle_; }
    doca_error_t take_event(doca_verbs_async_event& event) const;

private:
    using Opened = std::unique_ptr<ibv_context, int (*)(ibv_context*)>;
    explicit VerbsContext(Opened opened);

    Opened opened_;
    std::shared_ptr<verbs::QueueEvents> events_;
    int event_handle_;

public:
    const std::shared_ptr<verbs::Context> device;
    Users users;
    Handle<CType> handle{this};
};

class VerbsPd {
public:
    using CType = doca_verbs_pd;

    explicit VerbsPd(const VerbsContext& context);
    explicit VerbsPd(ibv_pd* imported);
    VerbsPd(const VerbsPd&) = delete;
    ~VerbsPd();

    void check_destroyable() const;
    /// Refuses an imported domain that the program has since freed.
    verbs::ProtectionDomain& domain() const;

    ibv_pd* const allocated;
    Handle<CType> handle{this};

private:
    std::shared_ptr<const void> context_;  ///< Null if it is imported.
};

struct VerbsDeviceAttributes {
    using CType = doca_verbs_device_attr;
    explicit VerbsDeviceAttributes(const VerbsContext& context);

    ibv_device_attr limits{};
    Handle<CType> handle{this};
};

}  // namespace softdpu::doca
