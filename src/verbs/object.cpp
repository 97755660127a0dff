#include "verbs/object.hpp"

#include <map>

#include "base/fork.hpp"
#include "base/ring.hpp"
#include "verbs/context.hpp"

namespace softdpu::verbs {
namespace {

struct ObjectTable {
    static constexpr uint32_t size = 1U << 18;
    /// A stale handle is refused until this many others have been freed.
    static constexpr size_t quarantine = 4096;

    struct Tally {
        uint32_t live = 0;
        uint32_t made = 0;
    };

    std::atomic<Object*>& at(uint32_t handle) const {
        return reinterpret_cast<std::atomic<Object*>*>(memory.data())[handle];
    }

    Mapping memory = Mapping::anonymous(size * sizeof(std::atomic<Object*>));
    uint32_t used = 1;
    Ring<uint32_t> freed;
    std::map<const ObjectKind*, Tally> tallies;
};
static_assert(limit::domains + limit::regions + limit::windows + limit::queue_pairs +
                  limit::shared_receive_queues + limit::completion_queues + limit::address_handles +
                  limit::doorbell_pages + limit::user_memories + ObjectTable::quarantine <
              ObjectTable::size);

PerProcess<ObjectTable> object_table;

diag::Subject count_in(const ObjectKind& kind, diag::Subject given) {
    ObjectTable::Tally& tally = object_table.get().tallies[&kind];
    if (tally.live == kind.most) {
        throw Refusal(ENOMEM, diag::limit_exceeded,
                      fmt::format("this process already has {} of {}", kind.most, kind.name));
    }
    ++tally.live;
    if (given.kind != nullptr) return given;
    return {kind.name, ++tally.made, diag::current_call.site};
}

}  // namespace

Object::Object(Context& context, const ObjectKind& kind, uint64_t user_handle,
               const Wrapper& wrapper)
    : context(context),
      user_handle(user_handle),
      subject(count_in(kind, wrapper.subject)),
      kind_(kind),
      events_(wrapper.events ? wrapper.events : context.events()) {
    ObjectTable& table = object_table.get();
    handle_ = table.freed.size() >= ObjectTable::quarantine ? table.freed.take() : table.used++;
    table.at(handle_) = this;
}

Object::~Object() {
    end_events();
    for (Object* other : held_) --other->users_;
    ObjectTable& table = object_table.get();
    table.at(handle_) = nullptr;
    table.freed.push(handle_);
    --table.tallies[&kind_].live;
}

Object* Object::find(uint32_t handle) {
    const ObjectTable* table = object_table.find();
    return table != nullptr && handle < ObjectTable::size
               ? table->at(handle).load(std::memory_order_acquire)
               : nullptr;
}

void Object::hold(Object& other) {
    held_.push_back(&other);
    ++other.users_;
}

// The events of DevX's objects would go to channels of their own.
void Object::raise(ibv_event_type event) {
    if (user_handle != 0) events_->push({user_handle, event, &events_delivered_});
}

uint32_t Object::end_events() {
    if (user_handle != 0) events_->forget(events_delivered_);
    return events_delivered_;
}

void Object::require_unused() const {
    if (users_ == 0) return;
    throw Refusal(
        EBUSY, diag::object_state, fmt::format("other objects still use the {}", kind_.name),
        subject,
        "destroy queue pairs first, then their queues, their memory and address handles, and the "
        "domain last");
}

}  // namespace softdpu::verbs
