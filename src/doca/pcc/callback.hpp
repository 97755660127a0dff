// A function of the device code that the library calls by its name.
#pragma once

#include <tuple>

#include "doca/dpa/activation.hpp"

namespace softdpu::doca::pcc {

template <class Signature>
class Callback;

template <class Result, class... Parameters>
class Callback<Result(Parameters...)> {
public:
    Callback(Program& program, const char* name)
        : program_(program),
          entry_{.name = name, .call = enter},
          kernel_{&entry_, program.image.function(name)} {}
    Callback(const Callback&) = delete;

    /// Whether the program defines it.
    explicit operator bool() const { return kernel_.code != nullptr; }
    const char* name() const { return entry_.name; }
    diag::Site site() const { return address_of(reinterpret_cast<void*>(kernel_.code)) + 1; }

    /// Runs it as a kernel on this thread. Nothing if it did not return.
    std::optional<uint64_t> operator()(const Activation::Identity& identity,
                                       Parameters... values) const {
        const Arguments arguments{values...};
        Activation activation(program_, kernel_, identity);
        if (activation.run(&arguments) != Activation::Exit::returned) return std::nullopt;
        return activation.result();
    }

private:
    using Arguments = std::tuple<Parameters...>;

    static uint64_t enter(void (*code)(), const void* packed) {
        const auto function = reinterpret_cast<Result (*)(Parameters...)>(code);
        const Arguments& arguments = *static_cast<const Arguments*>(packed);
        if constexpr (std::is_void_v<Result>) {
            std::apply(function, arguments);
            return 0;
        } else {
            return std::apply(function, arguments);
        }
    }

    Program& program_;
    softdpu_dpa_entry entry_;
    Kernel kernel_;
};

}  // namespace softdpu::doca::pcc
