// The commands that libibverbs sends through its ioctl. All of a command is the program's data.
#pragma once

#include <cstring>

#include "verbs/commands/method.hpp"
#include "verbs/context.hpp"

namespace softdpu::verbs {

/// Runs the method whose header lies at `address`. Returns 0, or minus an errno.
long serve_method(Context& context, uint64_t address);

/// A command and its reply each have a part that all cards share, and one that is mlx5's own.
struct Command {
    /// What the command does not have of `T` is 0, as an older library leaves it out.
    template <class T>
    static T padded(std::span<const std::byte> bytes, size_t least) {
        if (bytes.size() < least) refuse_argument("the command is too short");
        T value{};
        std::ranges::copy(bytes.first(std::min(bytes.size(), sizeof value)),
                          reinterpret_cast<std::byte*>(&value));
        return value;
    }

    template <class T>
    T request() const {
        return padded<T>(common, sizeof(T));
    }
    /// For a command whose older form is `T` cut short, after the address of its reply.
    template <class T>
    T request_of_either_form(size_t least) const {
        return padded<T>(extended ? common : common.subspan(std::min<size_t>(common.size(), 8)),
                         least);
    }
    template <class T>
    T mlx5_request(size_t least) const {
        return padded<T>(mlx5, least);
    }

    template <class T>
    void reply(const T& value) const {
        copy_out(common_reply, value);
    }
    template <class T>
    void mlx5_reply(const T& value) const {
        copy_out(own_reply, value);
    }

    Context& context;
    bool extended = false;
    std::span<const std::byte> common;
    std::span<const std::byte> mlx5;
    Range common_reply;
    Range own_reply;
};

/// What the kernel says of a handle that it does not know, when it is to be destroyed.
inline constexpr int no_such_object = ENOENT;

// In device_commands.cpp.
void get_context(const Command& command);
void query_device(const Command& command);
void query_port(const Command& command);
void create_ah(const Command& command);
void destroy_ah(const Command& command);

// In memory_commands.cpp.
void alloc_pd(const Command& command);
void dealloc_pd(const Command& command);
void reg_mr(const Command& command);
long reg_dmabuf_mr(Context& context, const Method& method);
void rereg_mr(const Command& command);
void dereg_mr(const Command& command);
void alloc_mw(const Command& command);
void dealloc_mw(const Command& command);

// In queue_commands.cpp.
void create_comp_channel(const Command& command);
void create_cq(const Command& command);
void resize_cq(const Command& command);
void destroy_cq(const Command& command);
void create_srq(const Command& command);
void modify_srq(const Command& command);
void query_srq(const Command& command);
void destroy_srq(const Command& command);
void create_qp(const Command& command);
void modify_qp(const Command& command);
void query_qp(const Command& command);
void destroy_qp(const Command& command);

// In devx/methods.cpp. Nothing if the method is not one of DevX's that we have.
std::optional<long> serve_devx(Context& context, const Method& method);

}  // namespace softdpu::verbs
