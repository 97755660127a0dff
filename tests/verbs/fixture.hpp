// Short spellings of libibverbs. A call that fails throws.
#pragma once

#include <infiniband/verbs.h>

#include <memory>

#include "support/test.hpp"

namespace softdpu::test {

template <class T>
using Held = std::unique_ptr<T, int (*)(T*)>;

template <class T>
Held<T> hold(T* made, int (*destroy)(T*)) {
    if (made == nullptr) throw_errno("make a verbs object");
    return {made, destroy};
}

inline void must(int error) {
    if (error != 0) throw std::system_error(error > 0 ? error : errno, std::generic_category());
}

inline constexpr unsigned remote_access =
    IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_ATOMIC;
inline constexpr unsigned all_access = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_MW_BIND | remote_access;
inline constexpr uint32_t q_key = 0x5eed;

/// An open device with a protection domain.
class Port {
public:
    explicit Port(int index = 0);
    /// For a context that belongs to librdmacm.
    explicit Port(ibv_context* borrowed);

    ibv_ah_attr path_to(const ibv_gid& far_gid) const;

    Held<ibv_context> context;
    Held<ibv_pd> pd;
    ibv_gid gid{};
};

/// What an end tells its peer.
struct Address {
    static Address decode(const std::string& bytes);
    std::string encode() const { return as_text(this, sizeof *this); }

    ibv_gid gid;
    uint64_t memory;
    uint32_t key;
    uint32_t number;
};

struct EndOptions {
    ibv_qp_type type = IBV_QPT_RC;
    size_t bytes = 64 * KiB;
    int completions = 1024;
    uint32_t depth = 128;
    ibv_srq* shared_receives = nullptr;
    ibv_comp_channel* channel = nullptr;
    uint64_t extended_operations = 0;
};

struct Link {
    unsigned access = remote_access;
    uint32_t first_sent = 7;
    uint8_t receive_retries = 7;
    uint8_t timeout = 20;  ///< Over half a minute in all.
    ibv_qp_state up_to = IBV_QPS_RTS;
};

/// A queue pair, with one completion queue and one region.
class End {
public:
    explicit End(const Port& port, const EndOptions& options = {});

    Address address() const;
    void connect(const Address& far_end, const Link& link = {});
    void connect(End& other, const Link& link = {});
    /// Returns once the far end has done the same.
    void connect(const Channel& far_end, const Link& link = {});
    int move_to(ibv_qp_state state) const;
    ibv_qp_state state() const;

    ibv_sge piece(size_t offset, size_t length) const;
    void receive(std::vector<ibv_sge> into, uint64_t id = 0) const;
    /// A signalled request between `local` and `offset` in the far end's memory. Its list is ours,
    /// and lasts until the next call.
    ibv_send_wr request(ibv_wr_opcode opcode, std::vector<ibv_sge> local, size_t offset = 0);
    void post(ibv_send_wr request) const;
    ibv_wc next() const;
    ibv_wc_status run(const ibv_send_wr& request) const;
    ibv_wc_status send(std::string_view text);
    bool has_completion() const;

    void fill(std::string_view text, size_t offset = 0) {
        memory.replace(offset, text.size(), text);
    }

    const Port& port;
    std::string memory;
    Address far{};
    Held<ibv_mr> region;
    Held<ibv_cq> cq;
    Held<ibv_qp> qp;

private:
    std::vector<ibv_sge> list_;
    Held<ibv_ah> path_{nullptr, ibv_destroy_ah};
};

/// Waits for an asynchronous event, and acknowledges it.
ibv_event_type next_event(const Port& port);
bool is_readable(int fd);

/// Two connected ends.
class Pair : public testing::Test {
protected:
    Pair() { a.connect(b); }

    Port port;
    End a{port};
    End b{port};
};

}  // namespace softdpu::test
