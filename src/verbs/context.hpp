// An open /dev/infiniband/uverbsN.
#pragma once

#include <map>

#include "verbs/object.hpp"

namespace softdpu::verbs {

/// The program's descriptor is a sparse memory file, so that libmlx5 maps the doorbell pages and
/// the clock without our help.
class Context final : public preload::File {
public:
    /// Returns the program's descriptor.
    static long open(const lab::Function& function);
    explicit Context(const lab::Function& function);
    ~Context() override;

    long ioctl(unsigned long request, void* argument) override;
    dev_t device_number() const override { return verbs::device_number(function); }

    template <class T, class... Arguments>
    T& make(Arguments&&... arguments) {
        auto made = std::make_unique<T>(*this, std::forward<Arguments>(arguments)...);
        T& object = *made;
        objects_[object.handle()] = std::move(made);
        return object;
    }

    /// Refuses a handle that is not one of this context's objects of that class.
    template <class T>
    T& live(uint32_t handle, int error = EINVAL) {
        return static_cast<T&>(live(handle, T::kind, error));
    }

    /// Refuses an object that is in use, which `erase` does not.
    void destroy(Object& object);
    void erase(const Object& object) { objects_.erase(object.handle()); }

    const std::shared_ptr<QueueEvents>& events() const { return events_; }
    int descriptor() const { return descriptor_; }

    static constexpr uint32_t doorbell_pages = 256;
    /// The first of them lies at offset 0 of the file.
    std::byte* doorbell_page(uint32_t index) const {
        return doorbells_.data() + index * page_size();
    }
    /// The handle of each page's object, or 0.
    std::array<uint32_t, doorbell_pages> page_handles{};

    const lab::Function& function;

private:
    Object& live(uint32_t handle, const ObjectKind& kind, int error);

    int descriptor_ = -1;
    Mapping doorbells_;
    std::shared_ptr<QueueEvents> events_;
    std::map<uint32_t, std::unique_ptr<Object>> objects_;
};

}  // namespace softdpu::verbs
