#include "diag/source_line.hpp"

#include <cxxabi.h>
#include <dlfcn.h>
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <fmt/format.h>
#include <link.h>

#include "base/bytes.hpp"
#include "base/scope_exit.hpp"
#include "base/threads.hpp"

namespace softdpu::diag {
namespace {

// Loaded at the first finding: with its compressors, libdw would double a program's start-up time.
struct Libdw {
    void* library = dlopen("libdw.so.1", RTLD_NOW | RTLD_LOCAL);

    template <class Function>
    Function* find(const char* name) const {
        return library != nullptr ? reinterpret_cast<Function*>(dlsym(library, name)) : nullptr;
    }

    decltype(dwfl_begin)* begin = find<decltype(dwfl_begin)>("dwfl_begin");
    decltype(dwfl_end)* end = find<decltype(dwfl_end)>("dwfl_end");
    decltype(dwfl_report_elf)* report_elf = find<decltype(dwfl_report_elf)>("dwfl_report_elf");
    decltype(dwfl_module_addrname)* name =
        find<decltype(dwfl_module_addrname)>("dwfl_module_addrname");
    decltype(dwfl_module_nextcu)* next_unit =
        find<decltype(dwfl_module_nextcu)>("dwfl_module_nextcu");
    decltype(dwarf_haspc)* has_address = find<decltype(dwarf_haspc)>("dwarf_haspc");
    decltype(dwarf_getsrc_die)* line_at = find<decltype(dwarf_getsrc_die)>("dwarf_getsrc_die");
    decltype(dwarf_lineno)* line_number = find<decltype(dwarf_lineno)>("dwarf_lineno");
    decltype(dwarf_linesrc)* line_file = find<decltype(dwarf_linesrc)>("dwarf_linesrc");
    decltype(dwarf_getscopes)* scopes_at = find<decltype(dwarf_getscopes)>("dwarf_getscopes");
    decltype(dwarf_getscopes_die)* scopes_around =
        find<decltype(dwarf_getscopes_die)>("dwarf_getscopes_die");
    decltype(dwarf_attr)* attribute = find<decltype(dwarf_attr)>("dwarf_attr");
    decltype(dwarf_formudata)* number = find<decltype(dwarf_formudata)>("dwarf_formudata");
    decltype(dwarf_getsrcfiles)* files_of = find<decltype(dwarf_getsrcfiles)>("dwarf_getsrcfiles");
    decltype(dwarf_filesrc)* file_name = find<decltype(dwarf_filesrc)>("dwarf_filesrc");
};

// The standard search for separate debug files may ask servers on the network.
int no_separate_debug_file(Dwfl_Module* /*module*/, void** /*user*/, const char* /*name*/,
                           Dwarf_Addr /*base*/, const char* /*file*/, const char* /*link*/,
                           GElf_Word /*crc*/, char** /*found*/) {
    return -1;
}

std::string demangled(const char* symbol) {
    char* text = abi::__cxa_demangle(symbol, nullptr, nullptr, nullptr);
    const ScopeExit release([&] { std::free(text); });
    if (text == nullptr) return std::string(symbol).substr(0, std::string_view(symbol).find('.'));
    const std::string_view signature = text;
    return std::string(signature.substr(0, signature.rfind('(')));
}

void leave_inlined_verbs(const Libdw& dw, Dwarf_Die* unit, Dwarf_Addr address, SourceLine& where) {
    Dwarf_Die* innermost = nullptr;
    Dwarf_Die* scopes = nullptr;
    Dwarf_Files* files = nullptr;
    const ScopeExit release([&] {
        std::free(innermost);
        std::free(scopes);
    });
    if (dw.scopes_at(unit, address, &innermost) <= 0 || dw.files_of(unit, &files, nullptr) != 0)
        return;
    const int count = dw.scopes_around(innermost, &scopes);
    for (int i = 0; i < count && where.in_verbs_header(); ++i) {
        const auto read = [&](unsigned name, Dwarf_Word& value) {
            Dwarf_Attribute attribute;
            return dw.number(dw.attribute(&scopes[i], name, &attribute), &value) == 0;
        };
        Dwarf_Word file = 0;
        Dwarf_Word line = 0;
        if (!read(DW_AT_call_file, file) || !read(DW_AT_call_line, line)) continue;
        const char* name = dw.file_name(files, file, nullptr, nullptr);
        if (name == nullptr) return;
        where.file = name;
        where.line = static_cast<int>(line);
    }
}

SourceLine look_up_line(Site site) {
    SourceLine result;
    Dl_info symbol{};
    link_map* binary = nullptr;
    const uint64_t address = site - 1;  // Inside the call, not after it.
    if (site == 0 || dladdr1(pointer_to(address), &symbol, reinterpret_cast<void**>(&binary),
                             RTLD_DL_LINKMAP) == 0) {
        result.binary = fmt::format("{:#x}", site);
        return result;
    }
    result.binary = fmt::format("{}+{:#x}", symbol.dli_fname, address - binary->l_addr);

    static const Libdw dw;
    if (dw.library == nullptr) return result;
    Dwfl_Callbacks callbacks{};
    callbacks.find_debuginfo = no_separate_debug_file;
    Dwfl* session = dw.begin(&callbacks);
    if (session == nullptr) return result;
    const ScopeExit end_session([&] { dw.end(session); });
    const char* path = binary->l_name[0] != '\0' ? binary->l_name : "/proc/thread-self/exe";
    Dwfl_Module* module = dw.report_elf(session, path, path, -1, binary->l_addr, true);
    if (module == nullptr) return result;
    if (const char* name = dw.name(module, address)) result.function = demangled(name);

    // Units are tried in turn because clang writes no address index.
    Dwarf_Addr bias = 0;
    for (Dwarf_Die* unit = nullptr; (unit = dw.next_unit(module, unit, &bias)) != nullptr;) {
        if (dw.has_address(unit, address - bias) <= 0) continue;
        Dwarf_Line* line = dw.line_at(unit, address - bias);
        const char* file = line != nullptr ? dw.line_file(line, nullptr, nullptr) : nullptr;
        if (file == nullptr) continue;
        result.file = file;
        dw.line_number(line, &result.line);
        if (result.in_verbs_header()) leave_inlined_verbs(dw, unit, address - bias, result);
        break;
    }
    return result;
}

}  // namespace

SourceLine source_line(Site site) {
    constexpr size_t stack_for_libdw = 512 * KiB;  // It has frames of over 100 KiB.
    SourceLine result;
    with_stack_room(stack_for_libdw, [&] { result = look_up_line(site); });
    return result;
}

}  // namespace softdpu::diag
