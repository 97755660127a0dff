// Counters, meters, headers, mirrors and keys that several entries share.
#pragma once

#include <map>

#include "doca/flow/crypto/ipsec.hpp"
#include "doca/flow/crypto/psp.hpp"
#include "doca/flow/tunnels.hpp"
#include "net/pipeline/pipe.hpp"
#include "net/wire/port.hpp"

namespace softdpu::doca {

class FlowPort;

inline constexpr size_t shared_resource_types = DOCA_FLOW_SHARED_RESOURCE_MIRROR + 1;
using SharedCounts = std::array<uint32_t, shared_resource_types>;

size_t shared_index(doca_flow_shared_resource_type type);
net::Rss rss_of(const neutral::Rss& config, const net::Rss::Key& key = net::Rss::usual_key);
/// The same for a forward, which findings about its queues then point at.
net::Rss forwarding_rss(const neutral::Rss& config, const net::Rss::Key& key);

class SharedResources {
public:
    /// Entries hold on to it, and may name it before it is configured.
    struct Resource {
        Resource(doca_flow_shared_resource_type type, uint32_t id);

        net::Counter counter;
        net::Meter meter;
        net::Rss rss;
        net::Wrapping wrapping;
        std::vector<uint8_t> ethernet;
        net::Mirror mirror;
        std::shared_ptr<SecurityAssociation> association;  ///< Null in other types, as is the next.
        std::shared_ptr<PspSender> psp;
        void* bound_to = nullptr;
        const doca_flow_port* issuer = nullptr;

        // These need the mutex.
        bool configured = false;
        bool ever_bound = false;
        diag::Site first_use = 0;
        diag::WaitFinding unready;
    };

    SharedResources(const SharedCounts& counts, const net::Rss::Key& key)
        : counts_(counts), rss_key(key) {}

    /// An id that a port gives out means something only within that port's switch.
    struct Name {
        bool operator<(const Name& other) const {
            return std::tie(type, id, owner) < std::tie(other.type, other.id, other.owner);
        }

        doca_flow_shared_resource_type type;
        uint32_t id;
        const net::Port* owner = nullptr;
    };

    /// For a pipe or an entry, which will need it to be set up.
    std::shared_ptr<Resource> use(const Name& name);
    void configure(const Name& name, const neutral::SharedSettings& config);
    void bind(doca_flow_shared_resource_type type, std::span<const uint32_t> ids, void* object);
    void unbind(void* object, doca_flow_shared_resource_unbind_cb callback);
    neutral::SharedState query(const Name& name);

    /// From release 3.2 on a port gives out ids. They lie above those that a program may choose.
    uint32_t issue(doca_flow_shared_resource_type type, const FlowPort& port);
    /// Refuses an id that the port has not given out.
    Name issued(doca_flow_shared_resource_type type, uint32_t id, const FlowPort& port);
    void take_back(const Name& name);

    /// Reports those that have been in use for a while and are not set up. Returns when to look
    /// again.
    Time look(Time now);

private:
    /// Also gives the name under which it is kept.
    std::pair<Name, std::shared_ptr<Resource>> get(Name name);
    /// It needs the mutex.
    void settle(const Name& name, Resource& resource);

    SharedCounts counts_;
    std::map<const net::Port*, SharedCounts> last_issued_;
    std::map<const doca_flow_port*, SharedCounts> in_use_;
    std::mutex mutex_;
    std::map<Name, std::shared_ptr<Resource>> resources_;
    std::map<Name, Time> unready_since_;

public:
    const net::Rss::Key rss_key;
};

neutral::Counts read_counter(const net::Counter& counter);

}  // namespace softdpu::doca
