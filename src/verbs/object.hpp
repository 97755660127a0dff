// What libibverbs holds a handle to. Commands make and destroy objects, one command at a time.
#pragma once

#include <infiniband/verbs.h>

#include "verbs/device.hpp"
#include "verbs/event_file.hpp"
#include "verbs/refusal.hpp"

namespace softdpu::verbs {

class Context;

struct ObjectKind {
    const char* name;  ///< That of the library's structure.
    uint32_t most;
};

/// For an object that one of our own libraries makes: the program knows it by that library's
/// handle.
struct Wrapper {
    diag::Subject subject{};
    std::shared_ptr<QueueEvents> events{};
};

/// Each class has a static `kind`.
class Object {
public:
    /// `user_handle` is the address of the library's object, for those that have events.
    Object(Context& context, const ObjectKind& kind, uint64_t user_handle = 0,
           const Wrapper& wrapper = {});
    Object(const Object&) = delete;
    Object& operator=(const Object&) = delete;
    virtual ~Object();

    /// Null if there is none. It takes no lock.
    static Object* find(uint32_t handle);

    uint32_t handle() const { return handle_; }
    bool is(const ObjectKind& other) const { return &kind_ == &other; }
    void raise(ibv_event_type event);
    /// Call it once nothing can raise another. Returns how many the program has read.
    uint32_t end_events();
    bool is_used() const { return users_ != 0; }
    /// Refuses to destroy what others still use.
    void require_unused() const;
    /// Keeps `other` from being destroyed before this is.
    void hold(Object& other);

    Context& context;
    const uint64_t user_handle;
    const diag::Subject subject;

private:
    template <class T>
    friend class Use;

    const ObjectKind& kind_;
    std::shared_ptr<QueueEvents> events_;
    std::vector<Object*> held_;
    uint32_t handle_;
    uint32_t users_ = 0;
    uint32_t events_delivered_ = 0;
};

/// Keeps an object from being destroyed. It may be empty.
template <class T>
class Use {
public:
    explicit Use(T* object) : object_(object) {
        if (object_ != nullptr) ++object_->Object::users_;
    }
    Use(const Use&) = delete;
    Use& operator=(const Use&) = delete;
    ~Use() {
        if (object_ != nullptr) --object_->Object::users_;
    }

    T* get() const { return object_; }
    T* operator->() const { return object_; }
    T& operator*() const { return *object_; }
    explicit operator bool() const { return object_ != nullptr; }

private:
    T* object_;
};

}  // namespace softdpu::verbs
