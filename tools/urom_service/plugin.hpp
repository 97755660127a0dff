// A plugin, loaded into this process.
#pragma once

#include <doca_urom_plugin.h>

#include "doca/urom/protocol.hpp"

namespace softdpu::urom {

/// The domains of a worker, newest first.
struct Domain {
    uint64_t connection = 0;
    uint64_t serial = 0;
    std::map<uint64_t, Member> members;
};
using Domains = std::vector<Domain>;

/// Whatever fails throws std::runtime_error, with a message that names the plugin.
class Plugin : private urom_worker_ctx {
public:
    explicit Plugin(const std::string& file);
    Plugin(const Plugin&) = delete;
    Plugin& operator=(const Plugin&) = delete;

    void open(Domains& domains);
    void close() { iface.close(this); }
    std::string address();

    doca_error_t command(ucs_list_link_t& commands) { return iface.worker_cmd(this, &commands); }
    doca_error_t progress(ucs_list_link_t& notifications) {
        return iface.progress(this, &notifications);
    }
    doca_error_t pack(urom_worker_notify& notification, size_t& length, void* packed) const {
        return iface.notif_pack(&notification, &length, packed);
    }

    const std::string name;
    uint64_t version = 0;

private:
    [[noreturn]] void fail(std::string_view why) const;
    void require(doca_error_t result, const char* function) const;

    static Member* member(urom_worker_ctx* context, uint64_t id);
    static doca_error_t find_address(urom_worker_ctx* context, uint64_t id, void** address);
    static doca_error_t find_segment(urom_worker_ctx* context, uint64_t id, uint64_t address,
                                     int* segment);
    template <std::string DomainBuffer::*Field>
    static doca_error_t find_bytes(urom_worker_ctx* context, uint64_t id, int segment,
                                   size_t* length, void** bytes);

    Domains* domains_ = nullptr;
};

/// Examines the plugins in `directory`, each in a process of its own in case it crashes.
Catalogue survey_plugins(const std::string& directory);
/// What that process does. Returns its exit status.
int probe_plugin(const std::string& file);

/// In words that follow its subject, as in "the worker ...".
std::string describe_exit(int status);
/// Starts this program again, in another of its roles.
inline const std::string own_program = "/proc/self/exe";

}  // namespace softdpu::urom
