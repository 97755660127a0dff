#include <doca_dpa_dev.h>
#include <doca_dpa_dev_buf.h>
#include <dpaintrin.h>

__dpa_rpc__ uint64_t add_bytes(uint32_t mmap, uint64_t address, uint64_t length) {
    const uint8_t* window = (const uint8_t*)doca_dpa_dev_mmap_get_external_ptr(mmap, address);
    uint64_t sum = 0;
    __dpa_thread_window_read_inv();
    for (uint64_t i = 0; i < length; ++i) sum += window[i];
    return sum;
}
