// What a program registers: flags, and commands that hold flags and other commands.
#pragma once

#include <doca_argp.h>

#include <memory>
#include <string>
#include <vector>

#include "doca/common/object/handle.hpp"
#include "doca/common/object/violation.hpp"

namespace softdpu::doca {

/// Once registered, an object belongs to the parser.
struct Registrable {
    void require_unregistered(diag::Subject subject) const {
        if (registered) refuse_state(subject, "it is registered, and belongs to the parser");
    }
    bool registered = false;
};

struct ArgParam : Registrable {
    using CType = doca_argp_param;
    void check_destroyable() const { require_unregistered(handle.subject()); }

    /// As a user would write it.
    std::string spelling() const { return long_name.empty() ? "-" + short_name : "--" + long_name; }

    std::string short_name;
    std::string long_name;
    std::string placeholder;
    std::string description;
    doca_argp_type type = DOCA_ARGP_TYPE_UNKNOWN;
    doca_argp_param_cb_t callback = nullptr;
    bool mandatory = false;
    bool hidden = false;
    bool command_line_only = false;
    bool repeatable = false;
    bool alone = false;
    bool inherited = false;
    Handle<CType> handle{this};
};

struct ArgCommand : Registrable {
    using CType = doca_argp_cmd;
    void check_destroyable() const { require_unregistered(handle.subject()); }

    void add(std::unique_ptr<ArgParam> param);
    void add(std::unique_ptr<ArgCommand> command);
    bool includes(const doca_argp_cmd* other) const;
    /// Its own flags, and those that it inherits.
    std::vector<const ArgParam*> visible_params() const;

    std::string name;
    std::string description;
    doca_argp_cmd_cb_t callback = nullptr;
    bool hidden = false;
    const ArgCommand* parent = nullptr;
    std::vector<std::unique_ptr<ArgParam>> params;
    std::vector<std::unique_ptr<ArgCommand>> commands;
    Handle<CType> handle{this};
};

template <class T>
std::unique_ptr<T> take_over(typename T::CType* handle) {
    T& object = live<T>(handle);
    object.check_destroyable();
    object.registered = true;
    return std::unique_ptr<T>(&object);
}

/// A flag as it was given, in the form that it would have on a command line.
struct GivenFlag {
    const ArgParam* param = nullptr;
    std::string value;
    std::string origin;  ///< "file:line: " if it came from a file.
    std::vector<doca_argp_device_rep_ctx> devices{};
};

/// The user's mistake, and not the program's: it is logged, and is no finding.
struct UsageError {
    doca_error_t error;
    std::string message;
};

}  // namespace softdpu::doca
