// Preprocessed CUDA, and the little parsing that the passes over it share.
#pragma once

#include <stdexcept>

#include "lexer.hpp"

namespace softdpu::nvcc {

class Pass {
protected:
    explicit Pass(std::vector<Token>& tokens) : tokens_(tokens) {}

    [[noreturn]] void fail(size_t at, std::string_view why) const {
        throw std::runtime_error(
            fmt::format("{}:{}: error: {}", tokens_[at].file, tokens_[at].line, why));
    }

    [[noreturn]] void refuse(size_t at, std::string_view feature) const {
        fail(at, fmt::format("CUDA on the CPU does not support {}", feature));
    }

    bool is_triple(size_t at, std::string_view sign) const {
        const auto joined = [&](size_t next) {
            return tokens_[next].text == sign && tokens_[next].before.empty();
        };
        return at + 3 < tokens_.size() && tokens_[at].text == sign && joined(at + 1) &&
               joined(at + 2);
    }

    /// The first token from `start` on that is `wanted` and is inside no bracket opened since.
    template <class Wanted>
    size_t find(size_t start, const char* what, Wanted wanted) const {
        int depth = 0;
        for (size_t at = start; at < tokens_.size() && depth >= 0; ++at) {
            if (depth == 0 && wanted(at)) return at;
            const std::string& text = tokens_[at].text;
            depth += (text == "(" || text == "[" || text == "{" ? 1 : 0) -
                     (text == ")" || text == "]" || text == "}" ? 1 : 0);
        }
        fail(start - 1, fmt::format("expected {}", what));
    }

    size_t find(size_t start, const char* text) const {
        return find(start, text, [&](size_t at) { return tokens_[at].text == text; });
    }

    bool is_name(size_t at) const {
        const std::string& text = tokens_[at].text;
        return !text.empty() && text.find('"') == std::string::npos &&
               (std::isalpha(static_cast<unsigned char>(text[0])) != 0 || text[0] == '_');
    }

    /// The first token of the declaration or statement that has the one at `at`.
    size_t statement_start(size_t at) const {
        while (at != 0 && text(at - 1).find_first_of(";{}") != 0 && !text(at - 1).ends_with(';'))
            --at;
        return at;
    }

    bool statement_has(size_t end, std::string_view word) const {
        for (size_t at = statement_start(end); at < end; ++at) {
            if (tokens_[at].text == word) return true;
        }
        return false;
    }

    /// Empty past the end.
    std::string_view text(size_t at) const {
        return at < tokens_.size() ? std::string_view(tokens_[at].text) : "";
    }

    /// Empties a token, but for the line breaks that a raw string may have.
    void blank(size_t at) {
        std::erase_if(tokens_[at].text, [](char letter) { return letter != '\n'; });
    }

    std::vector<Token>& tokens_;
};

}  // namespace softdpu::nvcc
