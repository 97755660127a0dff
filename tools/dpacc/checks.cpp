#include "dpacc/checks.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "base/bytes.hpp"
#include "diag/rules/device_code.hpp"
#include "diag/rules/dpa.hpp"
#include "dpacc/options.hpp"

namespace softdpu::dpacc {
namespace {

constexpr uint64_t thread_stack_bytes = 8184;
constexpr uint64_t statics_worth_carrying = MiB;

bool ends_with_any(std::string_view symbol, std::initializer_list<std::string_view> endings) {
    return std::ranges::any_of(endings, [&](auto ending) { return symbol.ends_with(ending); });
}

// The compiler calls these for what the processor cannot do. Their names end in the operands' mode.
bool is_float_helper(const std::string& symbol) {
    return starts_with_any(symbol, {"__fix", "__float", "__gnu_f2h", "__gnu_h2f"}) ||
           (symbol.starts_with("__") && ends_with_any(symbol, {"hf2", "sf2", "df2", "tf2", "sf3",
                                                               "df3", "tf3", "sc3", "dc3", "tc3"}));
}

bool is_integer_helper(const std::string& symbol) {
    return symbol.starts_with("__atomic_") ||
           (symbol.starts_with("__") &&
            ends_with_any(symbol, {"si2", "di2", "ti2", "si3", "di3", "ti3", "si4", "di4", "ti4"}));
}

bool is_provided(const std::string& symbol) {
    static const std::set<std::string_view> library{
        // <string.h>, as FlexIO's reference lists it.
        "memchr", "memcmp", "memcpy", "memmove", "memset", "strcat", "strchr", "strcmp", "strcoll",
        "strcpy", "strcspn", "strerror", "strlen", "strncat", "strncmp", "strncpy", "strpbrk",
        "strrchr", "strspn", "strstr", "strxfrm",
        // It also has output, though no files.
        "printf", "putchar", "puts", "snprintf", "sprintf", "vprintf", "vsnprintf", "vsprintf",
        // Without -ffreestanding, clang needs no library for these.
        "abs", "labs", "llabs", "ffs", "bzero"};
    return library.contains(symbol) || is_integer_helper(symbol) ||
           starts_with_any(symbol,
                           {"doca_dpa_dev_", "doca_pcc_dev_", "flexio_dev_", "softdpu_dpa_"});
}

/// What the user wrote, where a macro of the C library has changed it.
std::string as_written(const std::string& symbol) {
    if (symbol == "__assert_fail") return "assert";
    if (symbol == "__errno_location") return "errno";
    if (symbol == "_setjmp") return "setjmp";
    if (symbol.starts_with("__ctype_")) return "<ctype.h>";
    return symbol.starts_with("__isoc") ? symbol.substr(symbol.find('_', 2) + 1) : symbol;
}

std::string_view fix_for_missing(const std::string& name) {
    if (ends_with_any(name, {"alloc", "memalign"}) || name == "free")
        return "allocate on the host with doca_dpa_mem_alloc and pass the address, or use a static";
    if (name.starts_with("doca_")) return "that is a host call; kernels have only doca_dpa_dev_*";
    if (name.starts_with("pthread_")) return "use atomics, a sync event or a notification";
    if (name == "assert") return "log with DOCA_DPA_DEV_LOG_ERR and return, or build with -DNDEBUG";
    if (name == "fprintf" || name == "stderr" || name == "stdout")
        return "log with DOCA_DPA_DEV_LOG_INFO";
    if (name.starts_with("clock") || name == "time" || name == "gettimeofday")
        return "read the time with __dpa_thread_time or __dpa_thread_cycles";
    return {};
}

Finding rejection(const Unit& unit) {
    const auto mentions = [&](std::string_view word) {
        return unit.error.find(word) != std::string::npos;
    };
    std::string_view fix;
    if (unit.error.starts_with("in <") || mentions("__builtin_ia32") ||
        mentions("__builtin_aarch64") || mentions("__builtin_arm") || mentions("intrin.h")) {
        fix = "use plain C or <dpaintrin.h>; the DPA has no other processor's intrinsics";
    } else if (mentions("asm") || mentions("instruction") || mentions("operand")) {
        fix = "use <dpaintrin.h> for fences and clocks; assembly must be for RV64IMAC";
    }
    return {&diag::dpa_code_rejected, "clang cannot compile this for the DPA: " + unit.error,
            unit.error_place, fix};
}

bool same_line(const Place& left, const Place& right) {
    return left.line == right.line && left.file == right.file;
}

bool mentions_line(const std::vector<Finding>& findings, const Place& place) {
    return std::ranges::any_of(
        findings, [&](const Finding& finding) { return same_line(finding.place, place); });
}

/// The units, joined as a linker would. Code that no kernel can reach is dropped there, and here.
class Linked {
public:
    Linked(const std::vector<Unit>& units, const std::set<std::string>& linked)
        : units_(units), linked_(linked) {
        for (const Unit& unit : units) {
            native_only_.insert(unit.native_only.begin(), unit.native_only.end());
            for (const Part& part : unit.parts) unit_of_[&part] = &unit;
            for (const Export& name : unit.exports) {
                if (!name.is_weak || !exports_.contains(name.symbol))
                    exports_[name.symbol] = &unit.parts[name.part];
            }
            for (Finding& finding : check_unit(unit)) {
                if (!mentions_line(verdict_.findings, finding.place))
                    verdict_.findings.push_back(std::move(finding));
            }
        }
    }

    Verdict check(const std::vector<std::string>& kernels) {
        for (const std::string& kernel : kernels) {
            if (const auto found = exports_.find(kernel); found != exports_.end()) {
                reach(*found->second);
                check_stack(kernel, *found->second);
            } else {
                verdict_.unchecked.insert(kernel);
            }
        }
        report_missing();
        check_statics();
        return std::move(verdict_);
    }

private:
    /// The deepest chain of calls from one function.
    struct Depth {
        uint64_t bytes = 0;
        const Part* callee = nullptr;
    };

    const Part* target_of(const Part& user, const Reference& reference) const {
        if (reference.symbol.empty()) return &unit_of_.at(&user)->parts[reference.part];
        const auto found = exports_.find(reference.symbol);
        return found != exports_.end() ? found->second : nullptr;
    }

    void reach(const Part& part) {
        if (!reached_.insert(&part).second) return;
        for (const Reference& reference : part.references) {
            const std::string& symbol = reference.symbol;
            if (const Part* target = target_of(part, reference)) {
                reach(*target);
            } else if (is_provided(symbol) || is_float_helper(symbol)) {
                continue;
            } else if (linked_.contains(symbol) && !native_only_.contains(symbol)) {
                verdict_.unchecked.insert(symbol);
            } else {
                missing_[{reference.place.file, reference.place.line}].push_back(&reference);
            }
        }
    }

    void report_missing() {
        for (const auto& [line, references] : missing_) {
            const Reference& first = *references.front();
            if (mentions_line(verdict_.findings, first.place)) continue;
            if (native_only_.contains(first.symbol)) {
                verdict_.findings.push_back(
                    {&diag::dpa_code_library,
                     first.symbol + " is defined only when the source is compiled for this machine",
                     first.place, "define it for the DPA too, where __riscv is defined"});
                continue;
            }
            Words names;
            for (const Reference* reference : references) {
                if (std::ranges::count(names, as_written(reference->symbol)) == 0)
                    names.push_back(as_written(reference->symbol));
            }
            verdict_.findings.push_back({&diag::dpa_code_library,
                                         fmt::format("the DPA has no {}", fmt::join(names, ", ")),
                                         first.place, fix_for_missing(names.front())});
        }
    }

    // A recursive call finds its own entry, still 0, so this is the least that the chain may need.
    const Depth& depth_of(const Part& function) {
        const auto [entry, is_new] = depths_.try_emplace(&function);
        if (!is_new) return entry->second;
        Depth deepest{function.frame_bytes};
        for (const Reference& reference : function.references) {
            const Part* callee = target_of(function, reference);
            if (callee == nullptr || reference.kind == Reference::Kind::address) continue;
            const uint64_t below = depth_of(*callee).bytes;
            const uint64_t bytes =
                below + (reference.kind == Reference::Kind::call ? function.frame_bytes : 0);
            if (below != 0 && bytes > deepest.bytes) deepest = {bytes, callee};
        }
        return entry->second = deepest;
    }

    void check_stack(const std::string& kernel, const Part& entry) {
        const uint64_t bytes = depth_of(entry).bytes;
        if (bytes <= thread_stack_bytes) return;
        verdict_.overflowing_kernels.insert(kernel);
        const Part* largest = &entry;
        Words frames;
        for (const Part* link = &entry; link != nullptr; link = depth_of(*link).callee) {
            if (link->frame_bytes > largest->frame_bytes) largest = link;
            frames.push_back(fmt::format("{} {}", link->place.function, link->frame_bytes));
        }
        if (!blamed_frames_.insert(largest).second) return;
        verdict_.findings.push_back(
            {&diag::dpa_stack,
             fmt::format(
                 "{} needs {} bytes of stack on RISC-V, and a DPA thread has {}{}", kernel, bytes,
                 thread_stack_bytes,
                 frames.size() > 1 ? fmt::format(" (frames: {})", fmt::join(frames, ", ")) : ""),
             largest->place,
             "move this function's large variables to the DPA heap or to the thread's local "
             "storage"});
    }

    void check_statics() {
        uint64_t total = 0;
        const Variable* largest = nullptr;
        for (const Unit& unit : units_) {
            for (const Variable& variable : unit.variables) {
                total += variable.bytes;
                if (largest == nullptr || variable.bytes > largest->bytes) largest = &variable;
            }
        }
        if (total < statics_worth_carrying) return;
        verdict_.findings.push_back(
            {&diag::dpa_code_statics,
             fmt::format("static variables take {} MiB, which is more than the DPA's memory; {} "
                         "is the largest, with {} MiB",
                         total / MiB, largest->name, largest->bytes / MiB),
             largest->place, "", total});
    }

    const std::vector<Unit>& units_;
    const std::set<std::string>& linked_;
    std::set<std::string> native_only_;
    std::map<const Part*, const Unit*> unit_of_;
    std::map<std::string, const Part*> exports_;
    std::set<const Part*> reached_;
    std::map<std::pair<std::string, int>, std::vector<const Reference*>> missing_;
    std::map<const Part*, Depth> depths_;
    std::set<const Part*> blamed_frames_;
    Verdict verdict_;
};

}  // namespace

std::vector<Finding> check_unit(const Unit& unit) {
    if (!unit.error.empty()) return {rejection(unit)};
    std::vector<Finding> findings;
    for (const Variable& variable : unit.variables) {
        if (variable.is_thread_local && !mentions_line(findings, variable.place)) {
            findings.push_back(
                {&diag::dpa_code_thread_local, variable.name + " is thread-local", variable.place});
        }
    }
    for (const Part& part : unit.parts) {
        const auto first = std::ranges::find_if(part.references, [](const Reference& reference) {
            return is_float_helper(reference.symbol);
        });
        if (first != part.references.end() && !mentions_line(findings, first->place)) {
            findings.push_back({&diag::dpa_code_float,
                                part.place.function + " computes with floating-point numbers",
                                first->place});
        }
    }
    return findings;
}

Verdict check_program(const std::vector<Unit>& units, const std::vector<std::string>& kernels,
                      const std::set<std::string>& linked) {
    return Linked(units, linked).check(kernels);
}

}  // namespace softdpu::dpacc
