#include <doca_buf.h>
#include <doca_buf_array.h>
#include <doca_buf_inventory.h>
#include <doca_buf_pool.h>

#include "doca/common/dev/gpu_context.hpp"
#include "doca/common/memory/buf.hpp"
#include "doca/common/memory/buf_array.hpp"
#include "doca/common/object/entry.hpp"

using namespace softdpu;
using namespace softdpu::doca;

doca_error_t doca_buf_inc_refcount(doca_buf* buf, uint16_t* before) {
    return entry(__func__, [&] {
        const uint16_t count = live<Buf>(buf).add_reference();
        if (before != nullptr) *before = count;
    });
}

doca_error_t doca_buf_dec_refcount(doca_buf* buf, uint16_t* before) {
    return entry(__func__, [&] {
        const uint16_t count = live<Buf>(buf).drop_reference();
        if (before != nullptr) *before = count;
    });
}

doca_error_t doca_buf_get_refcount(const doca_buf* buf, uint16_t* count) {
    return entry(__func__, [&] { out(count) = live<Buf>(buf).references(); });
}

doca_error_t doca_buf_get_head(const doca_buf* buf, void** head) {
    return entry(__func__, [&] { out(head) = pointer_to(live<Buf>(buf).held().view.whole.begin); });
}

doca_error_t doca_buf_get_len(const doca_buf* buf, size_t* length) {
    return entry(__func__, [&] { out(length) = live<Buf>(buf).held().view.whole.length; });
}

doca_error_t doca_buf_get_data(const doca_buf* buf, void** data) {
    return entry(__func__, [&] { out(data) = pointer_to(live<Buf>(buf).held().view.data.begin); });
}

doca_error_t doca_buf_get_data_len(const doca_buf* buf, size_t* length) {
    return entry(__func__, [&] { out(length) = live<Buf>(buf).held().view.data.length; });
}

doca_error_t doca_buf_set_data(doca_buf* buf, void* data, size_t length) {
    return entry(__func__, [&] { live<Buf>(buf).held().view.data = {address_of(data), length}; });
}

doca_error_t doca_buf_set_data_len(doca_buf* buf, size_t length) {
    return entry(__func__, [&] { live<Buf>(buf).held().view.data.length = length; });
}

doca_error_t doca_buf_reset_data_len(doca_buf* buf) {
    return entry(__func__, [&] { live<Buf>(buf).held().view.data.length = 0; });
}

doca_error_t doca_buf_chain_list(doca_buf* list, doca_buf* appended) {
    return entry(__func__, [&] {
        Buf& head = live<Buf>(list);
        head.chain(head.last(), live<Buf>(appended));
    });
}

doca_error_t doca_buf_chain_list_tail(doca_buf* list, doca_buf* tail, doca_buf* appended) {
    return entry(__func__, [&] { live<Buf>(list).chain(live<Buf>(tail), live<Buf>(appended)); });
}

doca_error_t doca_buf_unchain_list(doca_buf* list, doca_buf* rest) {
    return entry(__func__, [&] { live<Buf>(list).held().unchain(live<Buf>(rest)); });
}

doca_error_t doca_buf_get_next_in_list(doca_buf* buf, doca_buf** next) {
    return entry(__func__, [&] {
        const Buf* following = live<Buf>(buf).held().next();
        out(next) = following != nullptr ? following->handle.get() : nullptr;
    });
}

doca_error_t doca_buf_get_last_in_list(doca_buf* buf, doca_buf** last) {
    return entry(__func__, [&] { out(last) = live<Buf>(buf).held().last().handle.get(); });
}

doca_error_t doca_buf_get_list_len(const doca_buf* list, uint32_t* length) {
    return entry(__func__, [&] { out(length) = live<Buf>(list).list_length(); });
}

doca_error_t doca_buf_is_first_in_list(const doca_buf* buf, uint8_t* first) {
    return entry(__func__, [&] { out(first) = live<Buf>(buf).held().is_head(); });
}

doca_error_t doca_buf_is_last_in_list(const doca_buf* buf, uint8_t* last) {
    return entry(__func__, [&] { out(last) = live<Buf>(buf).held().next() == nullptr; });
}

doca_error_t doca_buf_is_in_list(const doca_buf* buf, uint8_t* in_list) {
    return entry(__func__, [&] {
        const Buf& element = live<Buf>(buf).held();
        out(in_list) = !element.is_head() || element.next() != nullptr;
    });
}

doca_error_t doca_buf_inventory_create(size_t count, doca_buf_inventory** inventory) {
    return entry(__func__, [&] { create<BufInventory>(inventory, count); });
}

doca_error_t doca_buf_inventory_destroy(doca_buf_inventory* inventory) {
    return entry(__func__, [&] { destroy<BufInventory>(inventory); });
}

doca_error_t doca_buf_inventory_start(doca_buf_inventory* inventory) {
    return entry(__func__, [&] { live<BufInventory>(inventory).started = true; });
}

doca_error_t doca_buf_inventory_stop(doca_buf_inventory* inventory) {
    return entry(__func__, [&] { live<BufInventory>(inventory).started = false; });
}

doca_error_t doca_buf_inventory_expand(doca_buf_inventory* inventory, uint32_t count) {
    return entry(__func__, [&] {
        auto& buffers = live<BufInventory>(inventory);
        buffers.require_started();
        buffers.store.expand(count);
    });
}

doca_error_t doca_buf_inventory_buf_get_by_args(doca_buf_inventory* inventory, doca_mmap* mmap,
                                                void* address, size_t length, void* data,
                                                size_t data_length, doca_buf** buf) {
    return entry(__func__, [&] {
        return live<BufInventory>(inventory).get(live<Mmap>(mmap), {address_of(address), length},
                                                 {address_of(data), data_length}, out(buf));
    });
}

doca_error_t doca_buf_inventory_buf_get_by_addr(doca_buf_inventory* inventory, doca_mmap* mmap,
                                                void* address, size_t length, doca_buf** buf) {
    return entry(__func__, [&] {
        return live<BufInventory>(inventory).get(live<Mmap>(mmap), {address_of(address), length},
                                                 {address_of(address), 0}, out(buf));
    });
}

doca_error_t doca_buf_inventory_buf_get_by_data(doca_buf_inventory* inventory, doca_mmap* mmap,
                                                void* data, size_t length, doca_buf** buf) {
    return entry(__func__, [&] {
        const Range range{address_of(data), length};
        return live<BufInventory>(inventory).get(live<Mmap>(mmap), range, range, out(buf));
    });
}

doca_error_t doca_buf_inventory_buf_dup(doca_buf_inventory* inventory, const doca_buf* source,
                                        doca_buf** copy) {
    return entry(__func__, [&] {
        return live<BufInventory>(inventory).duplicate(live<Buf>(source), out(copy));
    });
}

doca_error_t doca_buf_inventory_get_num_elements(const doca_buf_inventory* inventory,
                                                 uint32_t* count) {
    return entry(__func__, [&] { out(count) = live<BufInventory>(inventory).store.capacity(); });
}

doca_error_t doca_buf_inventory_get_num_free_elements(const doca_buf_inventory* inventory,
                                                      uint32_t* count) {
    return entry(__func__, [&] { out(count) = live<BufInventory>(inventory).store.available(); });
}

doca_error_t doca_buf_inventory_set_user_data(doca_buf_inventory* inventory, doca_data user_data) {
    return entry(__func__, [&] { live<BufInventory>(inventory).set_user_data(user_data); });
}

doca_error_t doca_buf_inventory_get_user_data(const doca_buf_inventory* inventory,
                                              doca_data* user_data) {
    return entry(__func__, [&] { out(user_data) = live<BufInventory>(inventory).user_data; });
}

doca_error_t doca_buf_pool_create(size_t count, size_t element_size, const doca_mmap* mmap,
                                  doca_buf_pool** pool) {
    return entry(__func__, [&] { create<BufPool>(pool, count, element_size, live<Mmap>(mmap)); });
}

doca_error_t doca_buf_pool_destroy(doca_buf_pool* pool) {
    return entry(__func__, [&] { destroy<BufPool>(pool); });
}

doca_error_t doca_buf_pool_start(doca_buf_pool* pool) {
    return entry(__func__, [&] { live<BufPool>(pool).start(); });
}

doca_error_t doca_buf_pool_stop(doca_buf_pool* pool) {
    return entry(__func__, [&] { live<BufPool>(pool).stop(); });
}

doca_error_t doca_buf_pool_buf_alloc(doca_buf_pool* pool, doca_buf** buf) {
    return entry(__func__, [&] { return live<BufPool>(pool).allocate(out(buf)); });
}

doca_error_t doca_buf_pool_set_element_alignment(doca_buf_pool* pool, size_t alignment) {
    return entry(__func__, [&] { live<BufPool>(pool).set_alignment(alignment); });
}

doca_error_t doca_buf_pool_get_element_alignment(const doca_buf_pool* pool, size_t* alignment) {
    return entry(__func__, [&] { out(alignment) = live<BufPool>(pool).alignment(); });
}

doca_error_t doca_buf_pool_get_num_elements(const doca_buf_pool* pool, uint32_t* count) {
    return entry(__func__, [&] { out(count) = live<BufPool>(pool).store->capacity(); });
}

doca_error_t doca_buf_pool_get_num_free_elements(const doca_buf_pool* pool, uint32_t* count) {
    return entry(__func__, [&] { out(count) = live<BufPool>(pool).store->available(); });
}

doca_error_t doca_buf_pool_set_user_data(doca_buf_pool* pool, doca_data user_data) {
    return entry(__func__, [&] {
        auto& buffers = live<BufPool>(pool);
        buffers.require_stopped();
        buffers.user_data = user_data;
    });
}

doca_error_t doca_buf_pool_get_user_data(const doca_buf_pool* pool, doca_data* user_data) {
    return entry(__func__, [&] { out(user_data) = live<BufPool>(pool).user_data; });
}

doca_error_t doca_buf_arr_create(size_t count, doca_buf_arr** array) {
    return entry(__func__, [&] { create<BufArray>(array, count); });
}

doca_error_t doca_buf_arr_destroy(doca_buf_arr* array) {
    return entry(__func__, [&] { destroy<BufArray>(array); });
}

doca_error_t doca_buf_arr_set_params(doca_buf_arr* array, doca_mmap* mmap, size_t element_size,
                                     uint64_t offset) {
    return entry(__func__,
                 [&] { live<BufArray>(array).set_slices(live<Mmap>(mmap), element_size, offset); });
}

doca_error_t doca_buf_arr_set_target_dpa(doca_buf_arr* array, doca_dpa* dpa) {
    return entry(__func__, [&] {
        live<BufArray>(array).configure().dpa = live<DpaContext>(dpa).handle.get();
    });
}

doca_error_t doca_buf_arr_start(doca_buf_arr* array) {
    return entry(__func__, [&] { live<BufArray>(array).start(); });
}

doca_error_t doca_buf_arr_stop(doca_buf_arr* array) {
    return entry(__func__, [&] { live<BufArray>(array).stop(); });
}

doca_error_t doca_buf_arr_get_dpa_handle(const doca_buf_arr* array,
                                         doca_dpa_dev_buf_arr_t* handle) {
    return entry(__func__, [&] { out(handle) = live<BufArray>(array).dpa_handle(); });
}

doca_error_t doca_buf_arr_set_target_gpu(doca_buf_arr* array, doca_gpu* gpu) {
    return entry(__func__, [&] {
        live<BufArray>(array).configure().gpu = live<GpuContext>(gpu).handle.get();
    });
}

doca_error_t doca_buf_arr_get_gpu_handle(const doca_buf_arr* array, doca_gpu_buf_arr** handle) {
    return entry(__func__, [&] { out(handle) = live<BufArray>(array).gpu_handle(); });
}
