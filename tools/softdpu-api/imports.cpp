#include "softdpu-api/imports.hpp"

#include <gelf.h>

#include <memory>
#include <stdexcept>

#include "base/os.hpp"

namespace softdpu::api {
namespace {

struct Symbols {
    std::set<std::string> needed;
    std::set<std::string> defined;
};

bool is_sdk_name(std::string_view name) {
    return name.starts_with("doca_") || name.starts_with("flexio_") || name.starts_with("softdpu_");
}

/// False if `bytes` do not start with an ELF file that has symbols.
bool read_symbols(std::string_view bytes, Symbols& symbols) {
    // A copy, because an embedded file need not be aligned.
    std::string image(bytes);
    const std::unique_ptr<Elf, decltype(&elf_end)> elf(elf_memory(image.data(), image.size()),
                                                       elf_end);
    bool any = false;
    for (Elf_Scn* section = nullptr;
         elf && (section = elf_nextscn(elf.get(), section)) != nullptr;) {
        GElf_Shdr header;
        if (gelf_getshdr(section, &header) == nullptr ||
            (header.sh_type != SHT_DYNSYM && header.sh_type != SHT_SYMTAB))
            continue;
        any = true;
        Elf_Data* data = elf_getdata(section, nullptr);
        GElf_Sym symbol;
        for (int i = 0; gelf_getsym(data, i, &symbol) != nullptr; ++i) {
            const char* text = elf_strptr(elf.get(), header.sh_link, symbol.st_name);
            if (text == nullptr || !is_sdk_name(text)) continue;
            const std::string_view name = text;
            (symbol.st_shndx == SHN_UNDEF ? symbols.needed : symbols.defined)
                .emplace(name.substr(0, name.find('@')));
        }
    }
    return any;
}

}  // namespace

std::set<std::string> imports_of(const std::string& path) {
    elf_version(EV_CURRENT);
    const std::string bytes = read_file(path);
    Symbols symbols;
    bool any = false;
    for (size_t at = bytes.find(ELFMAG); at != std::string::npos; at = bytes.find(ELFMAG, at + 1)) {
        if (read_symbols(std::string_view(bytes).substr(at), symbols)) any = true;
    }
    if (!any) throw std::runtime_error(path + " is not a program or library with symbols");
    for (const std::string& name : symbols.defined) symbols.needed.erase(name);
    return symbols.needed;
}

}  // namespace softdpu::api
