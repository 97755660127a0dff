#include "doca/argp/command.hpp"

namespace softdpu::doca {

void ArgCommand::add(std::unique_ptr<ArgParam> param) {
    const char* missing = nullptr;
    if (param->callback == nullptr) missing = "a callback";
    if (param->type <= DOCA_ARGP_TYPE_UNKNOWN || param->type > DOCA_ARGP_TYPE_DEVICE_REP)
        missing = "a type";
    if (param->description.empty()) missing = "a description";
    if (param->short_name.empty() && param->long_name.empty()) missing = "a name";
    if (missing != nullptr) {
        refuse_argument(fmt::format("the flag {} lacks {}", param->spelling(), missing),
                        DOCA_ERROR_INITIALIZATION);
    }
    for (const auto& other : params) {
        if ((!param->long_name.empty() && other->long_name == param->long_name) ||
            (!param->short_name.empty() && other->short_name == param->short_name)) {
            refuse_argument(
                fmt::format("{} shares a name with {}", param->spelling(), other->spelling()),
                DOCA_ERROR_INITIALIZATION);
        }
    }
    params.push_back(std::move(param));
}

void ArgCommand::add(std::unique_ptr<ArgCommand> command) {
    if (command->name.empty() || command->description.empty()) {
        refuse_argument("a command needs a name and a description", DOCA_ERROR_INITIALIZATION);
    }
    for (const auto& other : commands) {
        if (other->name != command->name) continue;
        refuse_argument(fmt::format("there is already a command '{}'", command->name),
                        DOCA_ERROR_INITIALIZATION);
    }
    command->parent = this;
    commands.push_back(std::move(command));
}

bool ArgCommand::includes(const doca_argp_cmd* other) const {
    return other == handle.get() ||
           std::any_of(commands.begin(), commands.end(),
                       [&](const auto& inner) { return inner->includes(other); });
}

std::vector<const ArgParam*> ArgCommand::visible_params() const {
    std::vector<const ArgParam*> visible;
    for (const ArgCommand* command = this; command != nullptr; command = command->parent) {
        for (const auto& param : command->params) {
            if (command == this || param->inherited) visible.push_back(param.get());
        }
    }
    return visible;
}

}  // namespace softdpu::doca
