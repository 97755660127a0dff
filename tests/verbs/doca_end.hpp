// Short spellings of DOCA Verbs. A call that fails throws.
#pragma once

#include <doca_umem.h>
#include <doca_verbs_bridge.h>

#include "verbs/fixture.hpp"

namespace softdpu::test {

template <class T>
using Kept = std::unique_ptr<T, doca_error_t (*)(T*)>;

/// `create` takes the arguments, and then the place for the handle.
template <class T, class Create, class... Arguments>
Kept<T> keep(doca_error_t (*destroy)(T*), Create create, Arguments... arguments) {
    T* made = nullptr;
    OK(create(arguments..., &made));
    return {made, destroy};
}

/// A context and a domain over those of a Port.
struct DocaPort : Port {
    Kept<doca_verbs_context> doca_context =
        keep(doca_verbs_context_destroy, doca_verbs_bridge_verbs_context_import, context.get(), 0U);
    Kept<doca_verbs_pd> doca_pd =
        keep(doca_verbs_pd_destroy, doca_verbs_bridge_verbs_pd_import, pd.get());
};

inline constexpr int mask_for_init =
    DOCA_VERBS_QP_ATTR_ALLOW_REMOTE_WRITE | DOCA_VERBS_QP_ATTR_ALLOW_REMOTE_READ |
    DOCA_VERBS_QP_ATTR_ATOMIC_MODE | DOCA_VERBS_QP_ATTR_PKEY_INDEX | DOCA_VERBS_QP_ATTR_PORT_NUM;

struct DocaEndOptions {
    uint32_t depth = 64;
    uint32_t completions = 64;
    /// With one, the queues have an external data path, and lie `spacing` apart in it: the
    /// completions of sends, those of receives, and the queue pair.
    doca_umem* umem = nullptr;
    static constexpr uint64_t spacing = 16 * KiB;
    uint8_t cqe_inline = 0;
};

/// A queue pair with two completion queues.
class DocaEnd {
public:
    explicit DocaEnd(const DocaPort& port, const DocaEndOptions& options = {});

    Kept<doca_verbs_qp_init_attr> shape() const;
    doca_error_t move_to(doca_verbs_qp_state state, int mask = 0) const;
    /// To RTS, with the PSNs that an End has.
    void connect(uint32_t far_number) const;
    /// Its Address has that memory and key.
    void connect(End& other, uint64_t memory, uint32_t key) const;

    const DocaPort& port;
    const DocaEndOptions options;
    Kept<doca_verbs_cq> send_cq;
    Kept<doca_verbs_cq> receive_cq;
    Kept<doca_verbs_qp> qp;
    Kept<doca_verbs_ah_attr> path;
    Kept<doca_verbs_qp_attr> settings;
};

}  // namespace softdpu::test
