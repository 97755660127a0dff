#include "dpacc/host_stub.hpp"

#include <fmt/format.h>

namespace softdpu::dpacc {
namespace {

// An assembler string inside a C string: in octal, no byte of a path can end either.
std::string octal_path(const std::string& path) {
    std::string text;
    for (const unsigned char byte : path) text += fmt::format("\\\\{:03o}", byte);
    return text;
}

std::string c_string(std::string_view text) {
    std::string literal = "\"";
    for (const unsigned char byte : text) {
        const bool is_plain = std::isalnum(byte) != 0 || byte == ' ' || byte == '/' || byte == '.';
        literal += is_plain ? std::string(1, byte) : fmt::format("\\{:03o}", byte);
    }
    return literal + '"';
}

std::string findings_tables(const Verdict& verdict) {
    std::string sites;
    std::string table;
    for (size_t i = 0; i < verdict.findings.size(); ++i) {
        const Finding& finding = verdict.findings[i];
        const Place& place = finding.place;
        // A report shows a symbol's name as far as its first dot.
        sites += fmt::format("static void softdpu_site_{0}(void) __asm__({1});\n", i,
                             c_string(fmt::format("{}.site{}", place.function, i)));
        table += fmt::format(
            "    {{{}, {}, {}, softdpu_site_{}, {}, {}ULL}},\n", c_string(finding.rule->id),
            c_string(finding.message), c_string(finding.fix), i,
            c_string(fmt::format("{}:{}", place.file, place.line)), finding.memory_needed);
    }
    std::string kernels;
    for (const std::string& name : verdict.overflowing_kernels) kernels += c_string(name) + ", ";
    return fmt::format(R"(
{}static const struct softdpu_dpa_finding softdpu_findings[] = {{
{}    {{0}}}};
static uint32_t softdpu_findings_reported;
static const char* const softdpu_overflowing_kernels[] = {{{}0}};
)",
                       sites, table, kernels);
}

// Each differs from the others, so that neither compiler nor linker folds two into one.
std::string finding_sites(const Verdict& verdict) {
    std::string code = "static volatile int softdpu_site;\n";
    for (size_t i = 0; i < verdict.findings.size(); ++i) {
        const Place& place = verdict.findings[i].place;
        code += fmt::format(
            "#line {0} {1}\nstatic void softdpu_site_{2}(void) {{ softdpu_site = {2}; }}\n",
            place.line, c_string(place.file), i);
    }
    return code;
}

std::string entry_code(const EntryPoint& entry, size_t index) {
    std::string typedefs;
    std::string members;
    std::string packing;
    std::string types;
    std::string values;
    for (size_t i = 0; i < entry.parameters.size(); ++i) {
        const Parameter& parameter = entry.parameters[i];
        const std::string type = fmt::format("softdpu_type_{}_{}", index, i);
        typedefs += fmt::format("typedef {} {};\n", parameter.type, type);
        members += fmt::format(" {} a{};", type, i);
        packing += fmt::format("    to->a{} = va_arg(*from, {});\n", i,
                               parameter.promoted.empty() ? type : parameter.promoted);
        types += (i == 0 ? "" : ", ") + type;
        values += fmt::format("{}from->a{}", i == 0 ? "" : ", ", i);
    }
    // The host's symbols are named through the assembler, so no name can clash with this file's.
    return fmt::format(R"(
{typedefs}struct softdpu_arguments_{index} {{{members} }};
_Static_assert(sizeof(struct softdpu_arguments_{index}) <= 4096, "{name} takes too many arguments");

static void softdpu_pack_{index}(va_list* from, void* packed) {{
    struct softdpu_arguments_{index}* to = packed;
{packing}}}

static uint64_t softdpu_call_{index}(void (*function)(void), const void* packed) {{
    const struct softdpu_arguments_{index}* from = packed;
    return (({result} (*)({types}))function)({values}){discard};
}}

void softdpu_key_{index}(void) __asm__("{name}");
void softdpu_key_{index}(void) {{ softdpu_called_on_host("{name}"); }}
__attribute__((weak)) void softdpu_cxx_key_{index}(void) __asm__("_Z{name_length}{name}v");
void softdpu_cxx_key_{index}(void) {{ softdpu_called_on_host("{name}"); }}
)",
                       fmt::arg("index", index), fmt::arg("name", entry.name),
                       fmt::arg("name_length", entry.name.size()), fmt::arg("typedefs", typedefs),
                       fmt::arg("members", members), fmt::arg("packing", packing),
                       fmt::arg("result", entry.is_rpc ? "uint64_t" : "void"),
                       fmt::arg("types", types.empty() ? "void" : types),
                       fmt::arg("values", values), fmt::arg("discard", entry.is_rpc ? "" : ", 0"));
}

}  // namespace

std::string host_stub(const std::string& app_name, const std::string& image_path,
                      const std::vector<EntryPoint>& entries, const Verdict& verdict) {
    std::string code = fmt::format(R"(/* Written by SoftDPU's dpacc. */
#include <softdpu/dpa_app.h>
#include <stdio.h>
#include <stdlib.h>

__asm__(".pushsection .rodata\n.balign 16\nsoftdpu_image:\n.incbin \"{}\"\nsoftdpu_image_end:\n.popsection");
extern const char softdpu_image[] __attribute__((visibility("hidden")));
extern const char softdpu_image_end[] __attribute__((visibility("hidden")));

static void softdpu_called_on_host(const char* name) {{
    fprintf(stderr, "softdpu: %s is device code; run it with doca_dpa_rpc, a launch or a thread\n", name);
    abort();
}}
)",
                                   octal_path(image_path));

    std::string table;
    for (size_t i = 0; i < entries.size(); ++i) {
        const EntryPoint& entry = entries[i];
        const bool suits_thread = entry.parameters.empty() ||
                                  (entry.parameters.size() == 1 && entry.parameters[0].is_word);
        code += entry_code(entry, i);
        table += fmt::format(
            "    {{\"{1}\", softdpu_key_{0}, softdpu_cxx_key_{0}, {2:d}, {3:d}, "
            "sizeof(struct softdpu_arguments_{0}), softdpu_pack_{0}, softdpu_call_{0}}},\n",
            i, entry.name, entry.is_rpc, suits_thread);
    }
    code += findings_tables(verdict);
    code += fmt::format(R"(
static const struct softdpu_dpa_entry softdpu_entries[] = {{
{1}    {{0}}}};
static struct doca_dpa_app softdpu_app = {{SOFTDPU_DPA_APP_MAGIC, SOFTDPU_DPA_APP_VERSION, "{0}",
                                          softdpu_image, softdpu_image_end, softdpu_entries, {2},
                                          {3}, softdpu_findings, &softdpu_findings_reported,
                                          softdpu_overflowing_kernels}};
struct doca_dpa_app* softdpu_app_pointer __asm__("{0}") = &softdpu_app;

/* For flexio_app_get, if the program has that library. */
__attribute__((weak)) void softdpu_dpa_app_loaded(struct doca_dpa_app* app, int loaded);
__attribute__((constructor)) static void softdpu_load(void) {{
    if (softdpu_dpa_app_loaded) softdpu_dpa_app_loaded(&softdpu_app, 1);
}}
__attribute__((destructor)) static void softdpu_unload(void) {{
    if (softdpu_dpa_app_loaded) softdpu_dpa_app_loaded(&softdpu_app, 0);
}}
)",
                        app_name, table, entries.size(), verdict.findings.size());
    return code + finding_sites(verdict);
}

std::string standing_alone(std::string stub, const std::string& app_header) {
    constexpr std::string_view line = "#include <softdpu/dpa_app.h>\n";
    return stub.replace(stub.find(line), line.size(), app_header);
}

}  // namespace softdpu::dpacc
