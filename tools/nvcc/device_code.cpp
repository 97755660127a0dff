#include "nvcc/device_code.hpp"

#include <array>
#include <map>

#include "nvcc/tokens.hpp"

namespace softdpu::nvcc {
namespace {

class DeviceCode : Pass {
public:
    explicit DeviceCode(std::vector<Token>& tokens) : Pass(tokens), may_poll_(may_poll()) {}

    void run() {
        for (size_t at = 0; at + 1 < tokens_.size(); ++at) {
            const std::string& word = tokens_[at].text;
            if (word == "__device__" || word == "__global__") {
                enter_function(at);
            } else if ((word == "asm" || word == "__asm__") && !tokens_[at].in_system_header) {
                rewrite_assembly(at);
            } else if (at >= end_) {
                continue;
            } else if (word == "__assert_fail") {
                tokens_[at].text = "::softdpu::cuda::fail_assertion";
            } else if (word == "clock" && text(at + 1) == "(" && text(at + 2) == ")" &&
                       text(at - 1).find_first_of(".>:") != 0) {
                tokens_[at].text = "clock64";
            } else if (may_poll_ && at >= constant_end_ && text(at + 1) == "(") {
                if (word == "while") add_lap_to_while(at + 1);
                if (word == "for") add_lap_to_for(at + 1);
            }
        }
        insert_laps();
    }

private:
    void insert_laps() {
        std::vector<Token> all;
        all.reserve(tokens_.size() + laps_.size());
        for (size_t at = 0; at < tokens_.size(); ++at) {
            Token& token = tokens_[at];
            if (const auto lap = laps_.find(at); lap != laps_.end())
                all.push_back({{}, lap->second, token.file, token.line, true});
            all.push_back(std::move(token));
        }
        tokens_ = std::move(all);
    }

    // Which loops read a volatile is known only to the compiler, so all of such a source's get
    // laps.
    bool may_poll() const {
        for (size_t at = 1; at < tokens_.size(); ++at) {
            const std::string_view word = text(at);
            if (!tokens_[at].in_system_header &&
                ((word == "volatile" && text(at - 1).find("asm") == std::string_view::npos) ||
                 word.starts_with("__atomic_load")))
                return true;
        }
        return false;
    }

    void enter_function(size_t at) {
        if (text(at) == "__device__") tokens_[at].text.clear();
        bool is_constant = statement_has(at, "constexpr");
        const size_t open = find(at + 1, "a body or a semicolon", [&](size_t next) {
            is_constant = is_constant || text(next) == "constexpr";
            return text(next) == ";" || (text(next) == "{" && !is_members_value(next));
        });
        if (text(open) == ";") return;
        const size_t close = find(open + 1, "}");
        end_ = std::max(end_, close);
        if (is_constant) constant_end_ = std::max(constant_end_, close);
    }

    /// For the brace of `: member{value}` in a constructor.
    bool is_members_value(size_t brace) const {
        return is_name(brace - 1) &&
               (text(brace - 2) == "," || (text(brace - 2) == ":" && text(brace - 3) != ":")) &&
               text(find(brace + 1, "}") + 1).find_first_of(",{") == 0;
    }

    // A lap is a token of its own, so that later searches still see each bracket.
    void add_lap_to_while(size_t open) {
        const size_t close = find(open + 1, ")");
        const bool is_false =
            close == open + 2 && (text(open + 1) == "0" || text(open + 1) == "false");
        if (close == open + 1 || is_false || declares(open + 1)) return;
        laps_.emplace(open + 1, "::softdpu::cuda::lap(), ");
    }

    void add_lap_to_for(size_t open) {
        const size_t close = find(open + 1, ")");
        int semicolons = 0;
        find(open + 1, ")",
             [&](size_t at) { return semicolons += text(at) == ";" ? 1 : 0, at == close; });
        if (semicolons == 2)
            laps_.emplace(close, text(close - 1) == ";" ? " ::softdpu::cuda::lap()"
                                                        : ", ::softdpu::cuda::lap()");
    }

    /// For a condition such as `Node* next = pop()`.
    bool declares(size_t start) const {
        size_t at = start;
        while (is_name(at) || text(at) == "*" || text(at) == "&" || text(at) == ":" ||
               text(at) == "<" || text(at) == ">")
            ++at;
        return is_name(start) && at >= start + 2 && is_name(at - 1) && text(at) == "=" &&
               text(at + 1) != "=";
    }

    // The processor's own assembly is left alone. Only PTX has a dot in its first word.
    void rewrite_assembly(size_t at) {
        static constexpr std::array<std::pair<const char*, const char*>, 3> registers{
            {{"%globaltimer", "global_timer"}, {"%clock", "global_timer"}, {"%laneid", "lane"}}};
        const size_t open = find(at + 1, "(");
        const size_t close = find(open + 1, ")");
        const std::string& code = tokens_[open + 1].text;
        const size_t start = std::min(code.find_first_not_of("\"{ "), code.size());
        const size_t dot = code.find_first_of(". ", start);
        if (dot == std::string::npos || code[dot] != '.' ||
            (dot == start && !code.substr(dot).starts_with(".reg")))
            return;
        const auto* read = std::ranges::find_if(registers, [&](const auto& known) {
            return code.find(known.first) != std::string::npos;
        });
        if (read == registers.end())
            refuse(at, "inline PTX, other than reading %globaltimer, %clock or %laneid");
        const size_t output = find(open + 1, "(");
        for (size_t next = at; next < output; ++next) blank(next);
        tokens_[close].text = fmt::format(" = ::softdpu::cuda::{}()", read->second);
    }

    const bool may_poll_;
    std::map<size_t, const char*> laps_;  ///< By the token that each goes before.
    size_t end_ = 0;                      ///< Of the device code that has begun.
    size_t constant_end_ = 0;  ///< The same for constexpr functions, which cannot call us.
};

}  // namespace

void rewrite_device_code(std::vector<Token>& tokens) {
    DeviceCode(tokens).run();
}

}  // namespace softdpu::nvcc
