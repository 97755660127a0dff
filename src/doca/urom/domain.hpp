// A domain: over the program's own allgather, its workers learn each other's addresses and buffers.
#pragma once

#include "doca/urom/worker.hpp"

namespace softdpu::doca {

class UromDomain final : public Context {
public:
    using CType = doca_urom_domain;

    diag::Subject subject() const override { return handle.subject(); }
    void check_destroyable() const { require_idle(DOCA_ERROR_NOT_PERMITTED); }

    void set_collective(const doca_urom_domain_oob_coll& collective);
    void set_workers(std::span<const uint64_t> ids, doca_urom_worker* const* workers);
    void set_buffer_count(size_t count);
    void add_buffer(urom::DomainBuffer buffer);

    Handle<CType> handle{this};

private:
    class Assembly;
    enum class Notice { progress_wanted = 1, assembled };

    bool on_start() override;
    void on_stopping() override;
    bool busy() const override;
    void on_stopped() override;
    bool on_notice(const device::Completion& notice) override;

    doca_urom_domain_oob_coll collective_{};
    std::vector<std::pair<uint64_t, doca_urom_worker*>> workers_;
    std::optional<size_t> buffer_count_;
    std::vector<urom::DomainBuffer> buffers_;
    std::shared_ptr<Assembly> assembly_;
};

}  // namespace softdpu::doca
