#include "nvcc/ptx.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <optional>
#include <set>
#include <vector>

namespace softdpu::nvcc {
namespace {

constexpr std::string_view blanks = " \t\n\r";

std::string_view trimmed(std::string_view text) {
    text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
    return text.substr(0, text.find_last_not_of(blanks) + 1);
}

/// It leaves what is in braces whole.
std::vector<std::string_view> split_at(char separator, std::string_view text) {
    std::vector<std::string_view> parts;
    size_t start = 0;
    bool in_braces = false;
    for (size_t at = 0; !text.empty() && at <= text.size(); ++at) {
        if (at < text.size() && (text[at] == '{' || text[at] == '}')) in_braces = text[at] == '{';
        if (at < text.size() && (text[at] != separator || in_braces)) continue;
        parts.push_back(trimmed(text.substr(start, at - start)));
        start = at + 1;
    }
    return parts;
}

std::optional<uint64_t> number_in(std::string_view text) {
    const bool negative = text.starts_with('-');
    text.remove_prefix(negative ? 1 : 0);
    if (text.ends_with('U')) text.remove_suffix(1);
    const bool hexadecimal = text.starts_with("0x") || text.starts_with("0X");
    text.remove_prefix(hexadecimal ? 2 : 0);
    uint64_t value = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), value,
                                              hexadecimal ? 16 : (text.starts_with('0') ? 8 : 10));
    if (error != std::errc() || end != text.end()) return std::nullopt;
    return negative ? -value : value;
}

class Translator {
public:
    explicit Translator(size_t operands) : operands_(operands) {}

    void add(std::string_view statement) {
        statement_ = statement;
        const size_t space = std::min(statement.find_first_of(blanks), statement.size());
        const std::string_view rest = trimmed(statement.substr(space));
        if (statement.starts_with(".reg")) return declare(trimmed(statement.substr(4)));
        words_ = split_at('.', statement.substr(0, space));
        arguments_ = split_at(',', rest);
        const std::string_view name = words_.front();
        if (name == "fence" || name == "membar") return fence();
        if (name == "ld" || name == "st") return access(name == "ld");
        require(words_.size() == 2);
        if (name == "mov") return move();
        if (name == "prmt") return compute(3, "::softdpu::cuda::ptx::permute({}, {}, {})");
        if (name == "and") return compute(2, "{} & {}");
        if (name == "or") return compute(2, "{} | {}");
        require(name == "xor");
        compute(2, "{} ^ {}");
    }

    const std::string& result() const { return result_; }

private:
    void require(bool condition) const {
        if (!condition) throw UnknownPtx(std::string(statement_));
    }

    unsigned bits_of(std::string_view type) const {
        const auto bits = !type.empty() && type.find_first_of("busf") == 0
                              ? number_in(type.substr(1))
                              : std::nullopt;
        const auto width = static_cast<unsigned>(std::min<uint64_t>(bits.value_or(0), 128));
        require(width == 8 || width == 16 || width == 32 || width == 64);
        return width;
    }
    unsigned width() const { return bits_of(words_.back()); }

    void declare(std::string_view declaration) {
        const size_t space = std::min(declaration.find_first_of(blanks), declaration.size());
        require(declaration.starts_with('.'));
        bits_of(declaration.substr(1, space - 1));
        for (const std::string_view name : split_at(',', declaration.substr(space))) {
            require(!name.empty() && name.find('<') == std::string_view::npos);
            registers_[name] = fmt::format("softdpu_register_{}", declared_++);
            result_ +=
                fmt::format("::softdpu::cuda::ptx::Register {} __attribute__((unused)) = 0; ",
                            registers_[name]);
        }
    }

    std::string variable(std::string_view name) const {
        if (const auto found = registers_.find(name); found != registers_.end())
            return found->second;
        const auto number = name.starts_with('%') ? number_in(name.substr(1)) : std::nullopt;
        require(number.value_or(operands_) < operands_);
        return ptx_operand(number.value_or(0));
    }

    std::string value(std::string_view name) const {
        static const std::map<std::string_view, const char*> special{
            {"globaltimer", "::softdpu::cuda::global_timer()"},
            {"globaltimer_lo", "::softdpu::cuda::global_timer()"},
            {"globaltimer_hi", "(::softdpu::cuda::global_timer() >> 32)"},
            {"clock", "::softdpu::cuda::global_timer()"},
            {"clock64", "::softdpu::cuda::global_timer()"},
            {"laneid", "::softdpu::cuda::lane()"},
            {"lanemask_eq", "(1ULL << ::softdpu::cuda::lane())"},
            {"lanemask_lt", "((1ULL << ::softdpu::cuda::lane()) - 1)"},
            {"lanemask_le", "((2ULL << ::softdpu::cuda::lane()) - 1)"},
            {"lanemask_ge", "(~0ULL << ::softdpu::cuda::lane())"},
            {"lanemask_gt", "(~1ULL << ::softdpu::cuda::lane())"}};
        if (const auto number = number_in(name)) return fmt::format("{:#x}ULL", *number);
        const auto found =
            special.find(name.substr(std::min(name.find_first_not_of('%'), name.size())));
        return name.starts_with('%') && found != special.end() ? found->second : variable(name);
    }

    /// One argument, or each of those in its braces.
    static std::vector<std::string_view> elements(std::string_view argument) {
        if (!argument.starts_with('{') || !argument.ends_with('}')) return {argument};
        return split_at(',', argument.substr(1, argument.size() - 2));
    }

    static std::string masked(const std::string& expression, unsigned bits) {
        return fmt::format("(({}) & {:#x}ULL)", expression, UINT64_MAX >> (64 - bits));
    }

    /// "_" takes a part that is not wanted.
    void assign(std::string_view name, const std::string& expression) {
        if (name != "_") result_ += fmt::format("{} = {}; ", variable(name), expression);
    }

    /// Keeps a value that a later assignment of the same statement might change.
    std::string kept(const std::string& expression) {
        std::string name = fmt::format("softdpu_register_{}", declared_++);
        result_ += fmt::format("const ::softdpu::cuda::ptx::Register {} = {}; ", name, expression);
        return name;
    }

    void compute(size_t inputs, std::string_view pattern) {
        require(arguments_.size() == inputs + 1);
        assign(arguments_[0], masked(fmt::format(fmt::runtime(pattern), value(arguments_[1]),
                                                 value(arguments_[2]), value(arguments_[inputs])),
                                     width()));
    }

    // Either side may be a list of equal parts, the lowest first.
    void move() {
        require(arguments_.size() == 2);
        const auto to = elements(arguments_[0]);
        const auto from = elements(arguments_[1]);
        const auto part_width = [&](size_t parts) {
            require(parts == 1 || parts == 2 || parts == 4);
            return width() / static_cast<unsigned>(parts);
        };
        const unsigned read = part_width(from.size());
        const unsigned written = part_width(to.size());
        std::string whole = "0";
        for (size_t i = 0; i < from.size(); ++i)
            whole += fmt::format(" | {} << {}", masked(value(from[i]), read), i * read);
        whole = kept(whole);
        for (size_t i = 0; i < to.size(); ++i)
            assign(to[i], masked(fmt::format("{} >> {}", whole, i * written), written));
    }

    std::string address_in(std::string_view argument) {
        require(argument.starts_with('[') && argument.ends_with(']'));
        std::string sum = "0";
        for (const std::string_view term : split_at('+', argument.substr(1, argument.size() - 2)))
            sum += " + " + value(term);
        return kept(sum);
    }

    bool has(std::string_view word) const { return std::ranges::count(words_, word) != 0; }

    // Whatever it says of order and scope, the strongest serves.
    void require_qualifiers(size_t end) const {
        static const std::set<std::string_view> known{
            "weak", "volatile", "relaxed", "acquire", "release", "acq_rel", "sc", "mmio",
            "cta",  "cluster",  "gpu",     "gl",      "sys",     "global",  "nc", "ca",
            "cg",   "cs",       "cv",      "lu",      "wb",      "wt",      "v2", "v4"};
        for (size_t i = 1; i < end; ++i)
            require(known.contains(words_[i]) || words_[i].starts_with("L1::") ||
                    words_[i].starts_with("L2::"));
    }

    void fence() {
        require_qualifiers(words_.size());
        require(arguments_.empty());
        result_ += "::softdpu::cuda::ptx::fence(); ";
    }

    void access(bool loads) {
        require_qualifiers(words_.size() - 1);
        require(arguments_.size() == 2);
        const unsigned bits = width();
        const std::string address = address_in(arguments_[loads ? 1 : 0]);
        const auto values = elements(arguments_[loads ? 0 : 1]);
        require(values.size() == (has("v4") ? 4 : (has("v2") ? 2 : 1)));
        const std::string type =
            fmt::format("::{}int{}_t", words_.back().starts_with('s') ? "" : "u", bits);
        const bool polls =
            has("volatile") || has("relaxed") || has("acquire") || has("cv") || has("cg");
        for (size_t i = 0; i < values.size(); ++i) {
            const std::string place = fmt::format("{} + {}", address, i * bits / 8);
            if (loads) {
                assign(values[i],
                       fmt::format("::softdpu::cuda::ptx::load<{}, {}>({})", type, polls, place));
            } else {
                result_ += fmt::format("::softdpu::cuda::ptx::store<{}>({}, {}); ", type, place,
                                       value(values[i]));
            }
        }
        if (!loads && has("mmio")) result_ += "::softdpu::cuda::stored_to_device(); ";
    }

    size_t operands_;
    size_t declared_ = 0;
    std::map<std::string_view, std::string> registers_;
    std::string_view statement_;
    std::vector<std::string_view> words_;  ///< Of the instruction, between its dots.
    std::vector<std::string_view> arguments_;
    std::string result_;
};

}  // namespace

bool is_ptx(std::string_view code) {
    code = trimmed(code);
    if (code.starts_with('{') || code.starts_with('@'))
        return code.ends_with('}') || code.ends_with(';');
    const size_t dot = code.find_first_of(". \t\n");
    return dot != std::string_view::npos && code[dot] == '.' &&
           (dot != 0 || code.starts_with(".reg"));
}

std::string ptx_operand(size_t number) {
    return fmt::format("softdpu_operand_{}", number);
}

// Braces between statements only bound the names of registers, and a later name hides an earlier.
std::string translate_ptx(std::string_view code, size_t operands) {
    Translator translator(operands);
    for (;;) {
        code.remove_prefix(std::min(code.find_first_not_of("{}; \t\n\r"), code.size()));
        if (code.empty()) return translator.result();
        const bool is_comment = code.starts_with("//");
        const size_t end = std::min(code.find(is_comment ? '\n' : ';'), code.size());
        if (!is_comment) translator.add(trimmed(code.substr(0, end)));
        code.remove_prefix(end);
    }
}

}  // namespace softdpu::nvcc
