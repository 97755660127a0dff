// Short spellings of the public C API, for tests and benchmarks. A call that fails throws.
#pragma once

#include <doca_buf.h>
#include <doca_buf_inventory.h>
#include <doca_ctx.h>
#include <doca_dev.h>
#include <doca_dma.h>
#include <doca_mmap.h>
#include <doca_pe.h>
#include <doca_sync_event.h>

#include <deque>
#include <functional>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

namespace softdpu::test {

void require_success(doca_error_t result, const char* call, const char* file, int line);
#define OK(...) ::softdpu::test::require_success(__VA_ARGS__, #__VA_ARGS__, __FILE__, __LINE__)

/// Calls a function whose last parameter is its output, and returns that.
template <class... Parameters, class... Arguments>
auto query(doca_error_t (*function)(Parameters...), Arguments&&... arguments) {
    using Output = std::tuple_element_t<sizeof...(Parameters) - 1, std::tuple<Parameters...>>;
    std::remove_pointer_t<Output> output{};
    require_success(function(arguments..., &output), __PRETTY_FUNCTION__, __FILE__, __LINE__);
    return output;
}

template <class T>
class Own {
public:
    Own() = default;
    Own(T* handle, doca_error_t (*destroy)(T*)) : handle_(handle), destroy_(destroy) {}
    Own(Own&& other) noexcept { *this = std::move(other); }
    Own& operator=(Own&& other) noexcept {
        std::swap(handle_, other.handle_);
        std::swap(destroy_, other.destroy_);
        return *this;
    }
    ~Own() { reset(); }

    operator T*() const { return handle_; }
    void reset() {
        if (handle_ != nullptr) destroy_(std::exchange(handle_, nullptr));
    }

private:
    T* handle_ = nullptr;
    doca_error_t (*destroy_)(T*) = nullptr;
};

/// Polls until `condition` holds. The limit is only there to turn a hang into a failure.
void eventually(const std::function<bool()>& condition);

/// Seeded bytes in which any shift or swap shows.
std::string pattern(size_t length, unsigned seed = 1);

template <class Byte>
std::string as_text(const Byte* bytes, size_t length) {
    return {reinterpret_cast<const char*>(bytes), length};
}

/// A submitted task and, once its callback has run, what became of it.
struct Op {
    doca_task* task = nullptr;
    bool done = false;
    doca_error_t status = DOCA_ERROR_IN_PROGRESS;
    uint64_t turn = 0;  ///< Callbacks are numbered as they run.
    uint32_t length = 0;
    uint32_t immediate = 0;
    std::function<void(Op&)> on_success;

    void finish();
};

/// The callback for every type of task whose user data is an Op.
inline constexpr auto finish_op = [](auto* /*task*/, doca_data op, doca_data /*context*/) {
    static_cast<Op*>(op.ptr)->finish();
};

/// An open device with a progress engine and an inventory.
class Card {
public:
    explicit Card(unsigned index = 0);

    doca_devinfo* info() const { return doca_dev_as_devinfo(dev); }
    void progress_until(const std::function<bool()>& condition) const;
    doca_error_t wait(const Op& op) const;

    Own<doca_dev> dev;
    Own<doca_pe> pe;
    Own<doca_buf_inventory> inventory;
};

inline constexpr uint32_t local_access = DOCA_ACCESS_FLAG_LOCAL_READ_WRITE;
inline constexpr uint32_t rdma_access = local_access | DOCA_ACCESS_FLAG_RDMA_READ |
                                        DOCA_ACCESS_FLAG_RDMA_WRITE | DOCA_ACCESS_FLAG_RDMA_ATOMIC;
inline constexpr uint32_t pci_access = local_access | DOCA_ACCESS_FLAG_PCI_READ_WRITE;

struct Imported {
    std::string descriptor;
};

/// A started mmap and the buffers taken from it.
class Memory {
public:
    Memory(const Card& card, std::string contents, uint32_t permissions = local_access);
    Memory(const Card& card, void* address, size_t length, uint32_t permissions = local_access);
    Memory(const Card& card, const Imported& imported);
    /// Takes over a started mmap.
    Memory(const Card& card, doca_mmap* started);
    ~Memory() { release_buffers(); }

    doca_buf* source(size_t offset = 0, size_t length = SIZE_MAX);
    doca_buf* destination(size_t offset = 0, size_t length = SIZE_MAX);
    /// Makes one list of buffers from this memory, and returns its head.
    doca_buf* chain(const std::vector<doca_buf*>& buffers);
    void release_buffers();

    std::string export_pci() const;
    std::string export_rdma() const;
    std::string contents() const { return {data, size}; }
    uint64_t address() const { return reinterpret_cast<uintptr_t>(data); }
    uint32_t dpa_handle() const { return query(doca_mmap_dev_get_dpa_handle, mmap, card_.dev); }

    char* data = nullptr;
    size_t size = 0;

private:
    void start(uint32_t permissions);

    const Card& card_;
    std::string storage_;
    std::vector<doca_buf*> buffers_;

public:
    Own<doca_mmap> mmap;
};

/// What the wrappers of contexts share. A derived class stops it before destroying its handle.
class Context {
public:
    explicit Context(const Card& card) : card(card) {}
    Context(const Context&) = delete;

    doca_ctx_states state() const { return query(doca_ctx_get_state, ctx); }
    Op& submit(doca_task* task, uint32_t flags = DOCA_TASK_SUBMIT_FLAG_FLUSH);
    void stop() const;

    const Card& card;
    doca_ctx* ctx = nullptr;

protected:
    void start(doca_ctx* context);

private:
    std::deque<Op> ops_;
};

class Dma : public Context {
public:
    explicit Dma(const Card& card, uint32_t tasks = 1024);
    ~Dma() { stop(); }  // NOLINT(bugprone-exception-escape): it ends the test.

    doca_task* task(const doca_buf* from, doca_buf* to) const;
    Op& post(const doca_buf* from, doca_buf* to) { return submit(task(from, to)); }
    doca_error_t copy(const doca_buf* from, doca_buf* to) { return card.wait(post(from, to)); }

    Own<doca_dma> dma;
};

/// An event that the CPU and peers use, and a DPA if one is given. It is not started.
Own<doca_sync_event> make_event(const Card& card, doca_dpa* dpa = nullptr);
Own<doca_sync_event> started_event(const Card& card, doca_dpa* dpa = nullptr);

}  // namespace softdpu::test
