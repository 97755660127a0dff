#include "dpacc/signatures.hpp"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <gelf.h>

#include <map>
#include <memory>
#include <optional>
#include <stdexcept>

#include "base/os.hpp"

namespace softdpu::dpacc {
namespace {

constexpr uint64_t max_argument_bytes = 4096;

std::vector<Dwarf_Die> children_of(Dwarf_Die parent) {
    std::vector<Dwarf_Die> children;
    Dwarf_Die child;
    for (int status = dwarf_child(&parent, &child); status == 0;
         status = dwarf_siblingof(&child, &child)) {
        children.push_back(child);
    }
    return children;
}

std::optional<uint64_t> number_of(Dwarf_Die die, unsigned name) {
    Dwarf_Attribute attribute;
    Dwarf_Word value = 0;
    if (dwarf_formudata(dwarf_attr_integrate(&die, name, &attribute), &value) != 0)
        return std::nullopt;
    return value;
}

/// Without typedefs and qualifiers; nothing for void.
std::optional<Dwarf_Die> type_of(Dwarf_Die die) {
    Dwarf_Attribute attribute;
    Dwarf_Die type;
    if (dwarf_formref_die(dwarf_attr_integrate(&die, DW_AT_type, &attribute), &type) == nullptr ||
        dwarf_peel_type(&type, &type) != 0) {
        return std::nullopt;
    }
    return type;
}

uint64_t size_of(Dwarf_Die type) {
    Dwarf_Word size = 0;
    dwarf_aggregate_size(&type, &size);
    return size;
}

/// What decides how a value is passed.
struct Shape {
    uint64_t alignment = 1;
    bool has_float = false;
    bool misaligned = false;
};

Shape shape_of(Dwarf_Die type) {
    const int tag = dwarf_tag(&type);
    Shape shape;
    if (tag == DW_TAG_array_type) return shape_of(type_of(type).value());
    if (tag != DW_TAG_structure_type && tag != DW_TAG_union_type) {
        const uint64_t encoding = number_of(type, DW_AT_encoding).value_or(0);
        return {size_of(type), encoding == DW_ATE_float || encoding == DW_ATE_complex_float};
    }
    for (Dwarf_Die member : children_of(type)) {
        if (dwarf_tag(&member) != DW_TAG_member) continue;
        const Shape inner = shape_of(type_of(member).value());
        const bool bit_field = dwarf_hasattr(&member, DW_AT_bit_size) != 0;
        const uint64_t offset = number_of(member, DW_AT_data_member_location).value_or(0);
        shape.has_float = shape.has_float || inner.has_float;
        shape.misaligned =
            shape.misaligned || inner.misaligned || (!bit_field && offset % inner.alignment != 0);
        shape.alignment = std::max(
            {shape.alignment, inner.alignment, number_of(member, DW_AT_alignment).value_or(1)});
    }
    if (shape.misaligned || size_of(type) % shape.alignment != 0)
        shape.alignment = 1;  // It is packed.
    shape.alignment = number_of(type, DW_AT_alignment).value_or(shape.alignment);
    return shape;
}

Parameter aggregate_parameter(Dwarf_Die type, const std::string& function) {
    const uint64_t size = size_of(type);
    const Shape shape = shape_of(type);
    if (shape.has_float && size <= 32) {  // It would travel in floating-point registers.
        throw std::runtime_error(function +
                                 " takes a small structure with floating-point members, "
                                 "which the DPA does not support");
    }
    // A misaligned member makes even a small structure travel in memory.
    const std::string members = shape.misaligned
                                    ? fmt::format("char a; short b; char c[{}];", size - 3)
                                    : fmt::format("char a[{}];", size);
    return {fmt::format("struct __attribute__((packed, aligned({}))) {{ {} }}", shape.alignment,
                        members),
            "", size};
}

Parameter parameter_of(Dwarf_Die type, const std::string& function) {
    const int tag = dwarf_tag(&type);
    if (tag == DW_TAG_structure_type || tag == DW_TAG_union_type)
        return aggregate_parameter(type, function);
    if (tag == DW_TAG_pointer_type) return {"void*", "", 8, true};
    const uint64_t size = size_of(type);
    const uint64_t encoding =
        number_of(tag == DW_TAG_enumeration_type ? type_of(type).value_or(type) : type,
                  DW_AT_encoding)
            .value_or(DW_ATE_unsigned);
    if (size > 8 || encoding == DW_ATE_complex_float ||
        (tag != DW_TAG_base_type && tag != DW_TAG_enumeration_type)) {
        throw std::runtime_error(function +
                                 " has a parameter of a type that cannot be passed to the DPA");
    }
    if (encoding == DW_ATE_float) return {size == 4 ? "float" : "double", "double", size};
    if (encoding == DW_ATE_boolean) return {"_Bool", "int", size, true};
    const bool is_signed = encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
    return {fmt::format("{}int{}_t", is_signed ? "" : "u", 8 * size), size < 4 ? "int" : "", size,
            true};
}

EntryPoint describe_entry(Dwarf_Die function, const std::string& name, bool is_rpc) {
    const auto result = type_of(function);
    if (is_rpc ? !result || size_of(*result) != 8 || !parameter_of(*result, name).is_word
               : result.has_value()) {
        throw std::runtime_error(is_rpc
                                     ? "the __dpa_rpc__ function " + name + " must return uint64_t"
                                     : "the __dpa_global__ function " + name + " must return void");
    }
    EntryPoint entry{name, is_rpc, {}};
    uint64_t bytes = 0;
    for (Dwarf_Die child : children_of(function)) {
        if (dwarf_tag(&child) == DW_TAG_unspecified_parameters &&
            dwarf_hasattr(&function, DW_AT_prototyped) != 0) {
            throw std::runtime_error(name + " cannot be an entry point and take '...'");
        }
        if (dwarf_tag(&child) != DW_TAG_formal_parameter) continue;
        bytes += entry.parameters.emplace_back(parameter_of(type_of(child).value(), name)).size;
    }
    if (bytes > max_argument_bytes) {
        throw std::runtime_error(
            fmt::format("{} takes more than {} bytes of arguments", name, max_argument_bytes));
    }
    return entry;
}

// The two attributes are symbol visibilities: default for a kernel, and protected for an RPC.
std::map<std::string, bool> exported_functions(Elf* elf) {
    std::map<std::string, bool> functions;
    for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section)) != nullptr;) {
        GElf_Shdr header;
        if (gelf_getshdr(section, &header) == nullptr || header.sh_type != SHT_DYNSYM) continue;
        Elf_Data* table = elf_getdata(section, nullptr);
        GElf_Sym symbol;
        for (int i = 0; gelf_getsym(table, i, &symbol) != nullptr; ++i) {
            if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF) continue;
            functions[elf_strptr(elf, header.sh_link, symbol.st_name)] =
                GELF_ST_VISIBILITY(symbol.st_other) == STV_PROTECTED;
        }
    }
    functions.erase("_init");
    functions.erase("_fini");
    return functions;
}

}  // namespace

std::vector<EntryPoint> read_entry_points(const std::string& image_path) {
    const Fd file(checked(open(image_path.c_str(), O_RDONLY | O_CLOEXEC), "open " + image_path));
    const std::unique_ptr<Dwarf, decltype(&dwarf_end)> dwarf(dwarf_begin(file.get(), DWARF_C_READ),
                                                             dwarf_end);
    if (!dwarf)
        throw std::runtime_error("the device code has no debug information; compile it with dpacc");

    std::map<std::string, bool> wanted = exported_functions(dwarf_getelf(dwarf.get()));
    std::vector<EntryPoint> entries;
    Dwarf_Die unit_die;
    for (Dwarf_CU* unit = nullptr;
         dwarf_get_units(dwarf.get(), unit, &unit, nullptr, nullptr, &unit_die, nullptr) == 0;) {
        for (Dwarf_Die die : children_of(unit_die)) {
            if (dwarf_tag(&die) != DW_TAG_subprogram || dwarf_hasattr(&die, DW_AT_name) == 0 ||
                dwarf_hasattr(&die, DW_AT_external) == 0 ||
                dwarf_hasattr(&die, DW_AT_declaration) != 0) {
                continue;
            }
            if (const auto found = wanted.extract(dwarf_diename(&die))) {
                entries.push_back(is_callback(found.key())
                                      ? EntryPoint{found.key(), false, {}}
                                      : describe_entry(die, found.key(), found.mapped()));
            }
        }
    }
    if (!wanted.empty()) {
        throw std::runtime_error(wanted.begin()->first +
                                 " has no debug information; compile it with dpacc");
    }
    return entries;
}

}  // namespace softdpu::dpacc
