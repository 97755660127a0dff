#include "api-table/functions.hpp"

#include <algorithm>

namespace softdpu::api {
namespace {

bool in_word(char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
}

/// The end of the token, comment or directive that starts at `at`.
size_t end_of_token(const std::string& text, size_t at) {
    const auto past = [&](const std::string& closer) {
        const size_t found = text.find(closer, at + 1);
        return found == std::string::npos ? text.size() : found + closer.size();
    };
    if (text.compare(at, 2, "//") == 0 || text[at] == '#') return past("\n");
    if (text.compare(at, 2, "/*") == 0) return past("*/");
    if (text.compare(at, 2, "R\"") == 0)
        return past(")" + text.substr(at + 2, text.find('(', at) - at - 2) + '"');
    size_t end = at + 1;
    if (text[at] == '"' || text[at] == '\'') {
        while (end < text.size() && text[end] != text[at]) end += text[end] == '\\' ? 2 : 1;
        return end + 1;
    }
    const bool number = std::isdigit(static_cast<unsigned char>(text[at])) != 0;
    while (in_word(text[at]) && (in_word(text[end]) || (number && text[end] == '\''))) ++end;
    return end;
}

Tokens tokens_of(const std::string& text) {
    Tokens tokens;
    for (size_t at = 0, end = 0; at < text.size(); at = end) {
        end = end_of_token(text, at);
        std::string token = text.substr(at, end - at);
        const bool comment = token.size() > 1 && token[0] == '/';
        if (comment || token[0] == '#' || std::isspace(static_cast<unsigned char>(token[0])) != 0)
            continue;
        if (token[0] == '"') {
            token.pop_back();
            if (!tokens.empty() && tokens.back()[0] == '"') {
                tokens.back() += token.substr(1);
                continue;
            }
        }
        tokens.push_back(std::move(token));
    }
    return tokens;
}

using Position = Tokens::const_iterator;

Position closing_brace(Position open, Position end) {
    for (int depth = 0; open != end; ++open) {
        if (*open == "{") ++depth;
        if (*open == "}" && --depth == 0) break;
    }
    return open;
}

/// The class that a declaration's head names. A template parameter's `class` comes before it.
std::string class_in(Position head, Position end) {
    std::string name;
    for (; head != end; ++head) {
        if ((*head == "class" || *head == "struct") && head + 1 != end) name = head[1];
    }
    return name;
}

void read_scope(Position at, Position end, const Function& scope, std::vector<Function>& found) {
    for (Position head = at; at != end; ++at) {
        if (*at == ";") head = at + 1;
        if (*at != "{") continue;
        const auto close = closing_brace(at, end);
        if (close == end) return;
        const auto open = std::find(head, at, "(");
        Function inner = scope;
        if (open == at || open == head) {
            inner.global = scope.global && *head == "extern";
            inner.owner = class_in(head, at);
            read_scope(at + 1, close, inner, found);
        } else if (close + 1 != end && (close[1] == "," || close[1] == ")" || close[1] == "{")) {
            at = close;  // An initialiser or a default argument, before the body.
            continue;
        } else {
            inner.name = open[-1];
            if (open - head >= 4 && open[-2] == ":" && open[-3] == ":") inner.owner = open[-4];
            inner.parameters.assign(open, at);
            inner.body.assign(at + 1, close);
            found.push_back(std::move(inner));
        }
        at = close;
        head = at + 1;
    }
}

}  // namespace

std::vector<Function> functions_in(const std::string& source, const std::string& library) {
    const Tokens tokens = tokens_of(source);
    std::vector<Function> found;
    read_scope(tokens.begin(), tokens.end(), {.library = library, .global = true}, found);
    return found;
}

}  // namespace softdpu::api
