// Finds the function definitions in our own sources. It knows only as much C++ as they need, and a
// test compares what it finds with what the libraries export.
#pragma once

#include <string>
#include <vector>

namespace softdpu::api {

/// Words, single marks, and string literals with their opening quote.
using Tokens = std::vector<std::string>;

struct Function {
    std::string library;
    std::string owner;  ///< Its class, if it is a member.
    std::string name;
    bool global = false;  ///< In no namespace.
    Tokens parameters;
    Tokens body;
};

std::vector<Function> functions_in(const std::string& source, const std::string& library);

}  // namespace softdpu::api
