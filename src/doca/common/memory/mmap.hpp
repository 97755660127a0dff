#pragma once

#include <doca_mmap.h>

#include <map>
#include <mutex>

#include "device/memory/descriptor.hpp"
#include "doca/common/dev/dev.hpp"
#include "doca/common/memory/pinned_pages.hpp"
#include "doca/common/memory/registered_ranges.hpp"

namespace softdpu::doca {

class Buf;

/// Follows the buffers of an mmap whose memory must be kept alive for them.
struct BufKeeper {
    virtual void duplicated(const Buf& original, const Buf& copy) = 0;
    virtual void released(const Buf& buf) = 0;

protected:
    ~BufKeeper() = default;
};

class Mmap {
public:
    using CType = doca_mmap;

    static constexpr size_t max_token_size = 32;

    struct Config {
        uint32_t permissions = DOCA_ACCESS_FLAG_LOCAL_READ_WRITE;
        doca_data user_data{};
    };

    Mmap() = default;
    Mmap(const device::Import& import, const Dev& dev, doca_data user_data);

    /// Its addresses are bus addresses of an emulated function's host.
    explicit Mmap(std::shared_ptr<device::BusWindow> bus) : bus_(std::move(bus)) {}
    ~Mmap();

    Config& configure();
    const Config& config() const { return config_; }
    void set_permissions(uint32_t permissions);
    void set_free_callback(doca_mmap_memrange_free_cb_t* callback, void* cookie);
    void set_range(Range range, bool on_dpa);
    Range range() const;
    void set_max_devices(uint32_t count);
    uint32_t max_devices() const { return max_devices_; }
    void add_device(const Dev& dev);
    void remove_device(const Dev& dev);
    void check_access_token(const Dev& dev, const uint8_t* token, size_t size) const;
    void enable_thread_safety();

    void start();
    void stop();
    void check_destroyable() const;

    const device::Descriptor::Bytes& export_over(device::Descriptor::Kind kind, const Dev& dev);
    bool exported() const { return exported_; }
    bool foreign() const { return import_ || bus_; }
    bool imported() const { return import_.has_value(); }

    /// Refuses an mmap that is not started.
    device::Key key() const;
    device::Key key_for(const Dev& dev) const { return key_for(dev.function()); }
    device::Key key_for(const lab::Function& function) const;
    /// A key that works through `dev` alone, as those do that kernels get.
    device::Key own_key_of(const Dev& dev);
    /// The key that libibverbs uses in `domain`. It gives `absent` if that device was not added.
    device::Key key_in(device::Domain domain, doca_error_t absent);
    uint32_t devices() const { return devices_; }

    uint32_t buf_count() const { return buf_count_; }
    void count_bufs(int change) {
        if (!thread_safe_) buf_count_ += static_cast<uint32_t>(change);
    }

    BufKeeper* keeper = nullptr;
    Handle<CType> handle{this};

private:
    const device::Descriptor::Bytes& relay_over(device::Descriptor::Kind kind, const Dev& dev);
    void require_unstarted(const char* what, doca_error_t error) const;
    void require_device(const lab::Function& function) const;
    std::vector<device::Domain>::iterator find_added(device::Domain domain);
    device::Key key_only_in(device::Domain domain);
    void unregister();

    Config config_;
    struct {
        doca_mmap_memrange_free_cb_t* callback = nullptr;
        void* cookie = nullptr;
        bool due = false;  ///< The mmap has started since the callback was set.
    } free_;
    std::optional<Range> range_;
    std::shared_ptr<device::BusWindow> bus_;
    uint32_t devices_ = 0;
    std::vector<device::Domain> added_;
    uint32_t max_devices_ = 16;
    uint32_t buf_count_ = 0;
    bool on_dpa_ = false;
    bool thread_safe_ = false;
    bool exported_ = false;
    bool ever_started_ = false;
    std::optional<device::Import> import_;
    std::unique_ptr<device::MemoryKey> memory_key_;
    std::unique_ptr<device::MemoryKey> relay_;  ///< Of an import that was exported again.
    std::mutex device_keys_mutex_;
    std::map<std::pair<device::Domains, uint16_t>, device::MemoryKey> device_keys_;
    std::optional<PinnedPages> pinned_;
    std::optional<RegisteredRange> listed_;
    device::Descriptor::Bytes pci_descriptor_{};
    device::Descriptor::Bytes rdma_descriptor_{};
};

/// Checks an access mask, and returns the rights that it stands for.
uint32_t rights_of(uint32_t permissions);
/// Refuses a range that is empty or wraps round, and returns any other.
Range usable_range(Range range, bool may_begin_at_zero = false);

}  // namespace softdpu::doca
