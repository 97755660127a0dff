#pragma once

#include <doca_buf_array.h>

#include "doca/common/dev/dpa_context.hpp"
#include "doca/common/memory/mmap.hpp"

namespace softdpu::doca {

/// Equal slices of an mmap, described in device memory.
class BufArray {
public:
    using CType = doca_buf_arr;

    struct Config {
        doca_mmap* mmap = nullptr;
        size_t element_size = 0;
        uint64_t offset = 0;
        doca_dpa* dpa = nullptr;
        doca_gpu* gpu = nullptr;
    };

    explicit BufArray(size_t count);

    Config& configure();
    void set_slices(Mmap& mmap, size_t element_size, uint64_t offset);
    void start();
    void stop() {
        table_.reset();
        gpu_table_.reset();
    }
    doca_gpu_buf_arr* gpu_handle() const;
    doca_dpa_dev_buf_arr_t dpa_handle() const;

    Handle<CType> handle{this};

private:
    size_t count_;
    Config config_;
    std::shared_ptr<std::byte> table_;
    std::shared_ptr<doca_gpu_buf_arr> gpu_table_;
};

}  // namespace softdpu::doca
