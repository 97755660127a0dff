#include "api-table/support.hpp"

#include <algorithm>
#include <map>

namespace softdpu::api {
namespace {

using Level = Support::Level;

bool mentions(const Function& function, const std::string& word) {
    return std::find(function.body.begin(), function.body.end(), word) != function.body.end() ||
           std::find(function.parameters.begin(), function.parameters.end(), word) !=
               function.parameters.end();
}

/// Tells, token by token, whether a body is sure to get this far.
class Certainty {
public:
    void see(const std::string& token) {
        static const std::set<std::string> branching{"if",     "else",  "for", "while",
                                                     "switch", "catch", "?"};
        Block& block = blocks_.back();
        if (branching.contains(token)) block.in_branch = true;
        if (token == "return" && !sure()) may_have_left_ = true;
        if (token == "(") ++block.parentheses;
        if (token == ")") --block.parentheses;
        if (token == ";" && block.parentheses == 0) block.in_branch = false;
        if (token == "{") blocks_.push_back({.conditional = !sure()});
        if (token == "}" && blocks_.size() > 1) {
            blocks_.pop_back();
            if (blocks_.back().parentheses == 0) blocks_.back().in_branch = false;
        }
    }

    bool sure() const {
        return !may_have_left_ && !blocks_.back().conditional && !blocks_.back().in_branch;
    }

private:
    struct Block {
        bool conditional = false;
        bool in_branch = false;
        int parentheses = 0;
    };
    std::vector<Block> blocks_{Block{}};
    bool may_have_left_ = false;
};

class CallGraph {
public:
    explicit CallGraph(const std::vector<Function>& functions)
        : functions_(functions), support_(functions.size()) {
        for (size_t i = 0; i < functions.size(); ++i) by_name_[functions[i].name].push_back(i);
    }

    std::vector<Support> solve() {
        for (bool changed = true; changed;) {
            changed = false;
            for (size_t i = 0; i < functions_.size(); ++i) {
                const Support before = support_[i];
                judge(functions_[i], support_[i]);
                changed = changed || before != support_[i];
            }
        }
        return support_;
    }

private:
    void judge(const Function& caller, Support& result) const {
        Certainty certainty;
        for (size_t at = 0; at < caller.body.size(); ++at) {
            certainty.see(caller.body[at]);
            const Support callee = reached(caller, at);
            result.level =
                std::max(result.level,
                         certainty.sure() ? callee.level : std::min(callee.level, Level::partial));
            result.lacks.insert(callee.lacks.begin(), callee.lacks.end());
        }
    }

    /// The support of whatever the token at `at` calls.
    Support reached(const Function& caller, size_t at) const {
        const Tokens& body = caller.body;
        if (body[at] == "refuse_unsupported") return {Level::unsupported, feature_after(body, at)};
        const auto named = by_name_.find(body[at]);
        if (named == by_name_.end()) return {};
        const bool created = at >= 2 && body[at - 1] == "<" && body[at - 2] == "create";
        const bool called = at + 1 < body.size() && body[at + 1] == "(";
        const bool member =
            at >= 2 && (body[at - 1] == "." || (body[at - 1] == ">" && body[at - 2] == "-"));
        for (const size_t index : named->second) {
            const Function& callee = functions_[index];
            if (support_[index].level == Level::working || &callee == &caller) continue;
            if (callee.library != caller.library && callee.library != "doca-common") continue;
            const bool meant =
                callee.owner.empty()
                    ? !member
                    : (called || created) &&
                          (named->second.size() == 1 || mentions(caller, callee.owner) ||
                           (!member && callee.owner == caller.owner));
            if (meant) return support_[index];
        }
        return {};
    }

    /// The literal that the refusal is given, unless its text is put together at run time.
    static std::set<std::string> feature_after(const Tokens& body, size_t at) {
        if (at + 3 >= body.size() || body[at + 2][0] != '"' || body[at + 3] != ")") return {};
        return {body[at + 2].substr(1)};
    }

    const std::vector<Function>& functions_;
    std::vector<Support> support_;
    std::map<std::string, std::vector<size_t>> by_name_;
};

}  // namespace

std::vector<Support> support_of(const std::vector<Function>& functions) {
    return CallGraph(functions).solve();
}

}  // namespace softdpu::api
