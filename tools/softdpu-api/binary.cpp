#include "softdpu-api/binary.hpp"

#include <gelf.h>

#include <cstring>
#include <memory>
#include <stdexcept>

#include "base/os.hpp"

namespace softdpu::api {
namespace {

void read_symbols(Elf* elf, Elf_Data* data, const GElf_Shdr& header, Binary& binary) {
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(data, i, &symbol) != nullptr; ++i) {
        const char* text = elf_strptr(elf, header.sh_link, symbol.st_name);
        if (text == nullptr || !diag::Declaration::is_sdk_name(text) ||
            GELF_ST_BIND(symbol.st_info) == STB_LOCAL)
            continue;
        const std::string_view name = text;
        (symbol.st_shndx == SHN_UNDEF ? binary.imports : binary.exports)
            .emplace(name.substr(0, name.find('@')));
    }
}

void read_declarations(const Elf_Data& data, Binary& binary) {
    const auto* first = static_cast<const diag::Declaration*>(data.d_buf);
    binary.declarations.assign(first, first + data.d_size / sizeof *first);
}

/// False if `bytes` do not start with an ELF file that has symbols.
bool read_elf(std::string_view bytes, Binary& binary) {
    // A copy, because an embedded file need not be aligned.
    std::string image(bytes);
    const std::unique_ptr<Elf, decltype(&elf_end)> elf(elf_memory(image.data(), image.size()),
                                                       elf_end);
    size_t names = 0;
    if (!elf || elf_getshdrstrndx(elf.get(), &names) != 0) return false;
    bool any = false;
    for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf.get(), section)) != nullptr;) {
        GElf_Shdr header;
        Elf_Data* data = elf_getdata(section, nullptr);
        if (gelf_getshdr(section, &header) == nullptr || data == nullptr || data->d_buf == nullptr)
            continue;
        if (header.sh_type == SHT_DYNSYM || header.sh_type == SHT_SYMTAB) {
            any = true;
            read_symbols(elf.get(), data, header, binary);
        } else if (const char* name = elf_strptr(elf.get(), names, header.sh_name);
                   name != nullptr && std::strcmp(name, SOFTDPU_DECLARATIONS) == 0) {
            read_declarations(*data, binary);
        }
    }
    return any;
}

}  // namespace

Binary read_binary(const std::string& path) {
    elf_version(EV_CURRENT);
    const std::string bytes = read_file(path);
    Binary binary;
    bool any = false;
    for (size_t at = bytes.find(ELFMAG); at != std::string::npos; at = bytes.find(ELFMAG, at + 1)) {
        if (read_elf(std::string_view(bytes).substr(at), binary)) any = true;
    }
    if (!any) throw std::runtime_error(path + " is not a program or library with symbols");
    for (const std::string& name : binary.exports) binary.imports.erase(name);
    return binary;
}

}  // namespace softdpu::api
