#include "nvcc/device_code.hpp"

#include <map>

#include "nvcc/ptx.hpp"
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
        insert_additions();
    }

private:
    void insert_additions() {
        std::vector<Token> all;
        all.reserve(tokens_.size() + additions_.size());
        for (size_t at = 0; at < tokens_.size(); ++at) {
            Token& token = tokens_[at];
            if (const auto added = additions_.find(at); added != additions_.end())
                all.push_back({{}, added->second, token.file, token.line, true});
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
        additions_.emplace(open + 1, "::softdpu::cuda::lap(), ");
    }

    void add_lap_to_for(size_t open) {
        const size_t close = find(open + 1, ")");
        int semicolons = 0;
        find(open + 1, ")",
             [&](size_t at) { return semicolons += text(at) == ";" ? 1 : 0, at == close; });
        if (semicolons == 2)
            additions_.emplace(close, text(close - 1) == ";" ? " ::softdpu::cuda::lap()"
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

    /// What adjacent string literals say, from `at` on. It moves `at` past them.
    std::string take_strings(size_t& at) const {
        std::string all;
        for (; text(at).ends_with('"'); ++at) {
            const std::string_view literal = text(at);
            if (literal.starts_with("R\"")) {
                const size_t first = literal.find('(') + 1;
                all += literal.substr(first, literal.rfind(')') - first);
                continue;
            }
            for (size_t i = 1; i + 1 < literal.size(); ++i) {
                const bool escaped = literal[i] == '\\';
                all += !escaped ? literal[i] : (literal[++i] == 'n' ? '\n' : ' ');
            }
        }
        return all;
    }

    // The operands' expressions stay as they are, and the tokens between them declare variables.
    void rewrite_assembly(size_t at) {
        const size_t open = find(at + 1, "(");
        const size_t close = find(open + 1, ")");
        size_t next = open + 1;
        const std::string code = take_strings(next);
        if (!is_ptx(code)) return;
        for (size_t each = at; each < next; ++each) blank(each);
        tokens_[at].text += "do { ";

        std::string outputs;
        size_t operands = 0;
        for (int section = 0; next < close; ++next) {
            const std::string word = tokens_[next].text;
            section += static_cast<int>(word.starts_with(':') ? word.size() : 0);
            blank(next);
            if (text(next + 1) != "(") continue;
            const std::string name = ptx_operand(operands++);
            const std::string declared =
                "::softdpu::cuda::ptx::Register " + name + " __attribute__((unused)) = ";
            if (section == 1) {
                tokens_[next].text = fmt::format("auto& {}_out = ", name);
                outputs += fmt::format("::softdpu::cuda::ptx::assign({0}_out, {0}); ", name);
            } else {
                tokens_[next].text = declared + "::softdpu::cuda::ptx::bits_of";
            }
            next = find(next + 2, ")");
            const std::string first = word.find('+') != std::string::npos
                                          ? "::softdpu::cuda::ptx::bits_of(" + name + "_out)"
                                          : "0";
            additions_.emplace(next + 1,
                               section == 1 ? fmt::format("; {}{}; ", declared, first) : "; ");
        }
        try {
            tokens_[close].text =
                fmt::format(" {}{}}} while (0)", translate_ptx(code, operands), outputs);
        } catch (const UnknownPtx& unknown) {
            refuse(at, fmt::format("the inline PTX `{}`", unknown.what()));
        }
    }

    const bool may_poll_;
    std::map<size_t, std::string> additions_;  ///< By the token that each goes before.
    size_t end_ = 0;                           ///< Of the device code that has begun.
    size_t constant_end_ = 0;  ///< The same for constexpr functions, which cannot call us.
};

}  // namespace

void rewrite_device_code(std::vector<Token>& tokens) {
    DeviceCode(tokens).run();
}

}  // namespace softdpu::nvcc
