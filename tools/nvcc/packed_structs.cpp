#include "nvcc/packed_structs.hpp"

#include "nvcc/tokens.hpp"

namespace softdpu::nvcc {
namespace {

class PackedStructs : Pass {
public:
    explicit PackedStructs(std::vector<Token>& tokens) : Pass(tokens) {}

    void run() {
        for (size_t at = 0; at < tokens_.size(); ++at) {
            if (text(at) == "struct" && !tokens_[at].in_system_header) rewrite(at);
        }
    }

private:
    /// Steps over attributes, and notes those that pack.
    size_t skip_attributes(size_t at, std::vector<size_t>& packing) const {
        while (text(at) == "__attribute__" && text(at + 1) == "(") {
            for (const size_t close = find(at + 2, ")"); at <= close; ++at) {
                if (text(at) == "packed" || text(at) == "__packed__") packing.push_back(at);
            }
        }
        return at;
    }

    /// The pragma would also reach inner types, bit fields, and members with attributes.
    bool is_plain_member_word(size_t at) const {
        return at < tokens_.size() && text(at).find_first_of("{:") == std::string_view::npos &&
               text(at) != "__attribute__" && text(at) != "alignas";
    }

    void rewrite(size_t keyword) {
        const size_t first = keyword != 0 && text(keyword - 1) == "typedef" ? keyword - 1 : keyword;
        std::vector<size_t> packing;
        size_t at = skip_attributes(keyword + 1, packing);
        at += at < tokens_.size() && is_name(at) ? 1 : 0;
        if (text(at) != "{" || statement_start(first) != first) return;
        while (text(++at) != "}") {
            if (!is_plain_member_word(at)) return;
        }
        at = skip_attributes(at + 1, packing);
        at += at < tokens_.size() && is_name(at) ? 1 : 0;
        if (packing.empty() || text(at) != ";") return;
        for (const size_t attribute : packing) blank(attribute);
        tokens_[first].text.insert(
            0, fmt::format("\n#pragma pack(push, 1)\n# {}\n", tokens_[first].line));
        tokens_[at].text += fmt::format("\n#pragma pack(pop)\n# {}\n", tokens_[at].line);
    }
};

}  // namespace

void pack_by_pragma(std::vector<Token>& tokens) {
    PackedStructs(tokens).run();
}

}  // namespace softdpu::nvcc
