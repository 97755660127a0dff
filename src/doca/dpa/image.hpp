#pragma once

#include <softdpu/dpa_app.h>

#include <array>
#include <vector>

#include "base/bytes.hpp"
#include "base/os.hpp"
#include "doca/dpa_image/checks.h"

namespace softdpu::doca {

struct Kernel {
    const softdpu_dpa_entry* entry = nullptr;
    void (*code)() = nullptr;
};

/// A kernel's arguments, copied out of the host's call.
struct PackedArguments {
    static constexpr size_t capacity = 4096;  // dpacc refuses more.
    alignas(64) std::array<std::byte, capacity> bytes;
};

/// A private copy of an application's device code, so that its statics belong to one context.
class Image {
public:
    /// Pages that hold its variables or constants, and nothing that the loader reads.
    struct Data {
        Range pages;
        int protection = 0;
    };

    explicit Image(const doca_dpa_app& app);
    Image(const Image&) = delete;
    Image& operator=(const Image&) = delete;
    ~Image();

    /// The entry point for which the host's symbol `key` stands.
    const Kernel& kernel(void (*key)(), bool rpc) const;
    /// A function that it exports and that is no entry point, such as a callback; or null.
    void (*function(const char* name) const)();
    Range range() const { return range_; }
    bool contains(uint64_t address) const { return range_.contains(address, 1); }
    /// Null if the code was built with a real sanitizer.
    softdpu_dpa_hooks* hooks() const { return hooks_; }
    /// Null too if it was built before these were.
    softdpu_dpa_checks* checks() const { return checks_; }

    const std::vector<Data>& data() const { return data_; }
    bool is_data(uint64_t address) const;
    /// Whether the code itself names the function at `address`, such as one of the C library.
    bool imports(uint64_t address) const;
    /// Whether `address` is the host's symbol for one of its entry points.
    bool is_key(uint64_t address) const;
    /// Whether the compiler sets a bit-field with a load and a store that both call out.
    bool loads_around_bit_fields() const;

private:
    const doca_dpa_app& app_;
    Fd file_;
    void* library_ = nullptr;
    Range range_;
    softdpu_dpa_hooks* hooks_ = nullptr;
    softdpu_dpa_checks* checks_ = nullptr;
    std::vector<Data> data_;
    std::vector<uint64_t> imports_;
    std::vector<Kernel> kernels_;
};

}  // namespace softdpu::doca
