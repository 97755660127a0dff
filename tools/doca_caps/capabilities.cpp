#include "doca_caps/capabilities.hpp"

#include <dlfcn.h>
#include <doca_aes_gcm.h>
#include <doca_comch.h>
#include <doca_comch_consumer.h>
#include <doca_comch_producer.h>
#include <doca_compress.h>
#include <doca_devemu_pci.h>
#include <doca_devemu_pci_type.h>
#include <doca_dma.h>
#include <doca_dpa.h>
#include <doca_erasure_coding.h>
#include <doca_eth_rxq.h>
#include <doca_eth_txq.h>
#include <doca_flow_ct.h>
#include <doca_mmap.h>
#include <doca_pcc.h>
#include <doca_rdma.h>
#include <doca_sha.h>
#include <doca_sync_event.h>

#include "prefix.hpp"

namespace softdpu::caps {
namespace {

std::string verdict(bool supported) {
    return supported ? "supported" : "unsupported";
}

template <class Device>
std::string answer(doca_error_t (*query)(Device*), doca_devinfo* device, bool /*yes_or_no*/) {
    return verdict(query(device) == DOCA_SUCCESS);
}

template <class Device, class Value>
std::string answer(doca_error_t (*query)(Device*, Value*), doca_devinfo* device, bool yes_or_no) {
    Value value = 0;
    if (query(device, &value) != DOCA_SUCCESS) return verdict(false);
    return yes_or_no ? verdict(value != 0) : std::to_string(value);
}

template <class Query>
std::string ask(void* library, const std::string& function, doca_devinfo* device) {
    return answer(reinterpret_cast<Query*>(dlsym(library, function.c_str())), device,
                  function.ends_with("_supported"));
}

// The header gives the function's type, and the loader the function.
#define ASK(label, function)                      \
    Capability {                                  \
        label, #function, ask<decltype(function)> \
    }

}  // namespace

void* Library::load() const {
    const auto path = installed_prefix() / "lib64" / ("libdoca_" + name + ".so");
    return dlopen(path.c_str(), RTLD_LAZY);
}

const std::vector<Library>& libraries() {
    static const std::vector<Library> all{
        {"common",
         {ASK("mmap_create_from_export_pci", doca_mmap_cap_is_create_from_export_pci_supported),
          ASK("mmap_export_pci", doca_mmap_cap_is_export_pci_supported),
          ASK("accelerate_resource_reclaim",
              doca_devinfo_cap_is_accelerate_resource_reclaim_supported),
          ASK("hotplug_manager", doca_devinfo_cap_is_hotplug_manager_supported),
          ASK("notification_moderation", doca_devinfo_cap_is_notification_moderation_supported),
          ASK("rep_filter_all", doca_devinfo_rep_cap_is_filter_all_supported),
          ASK("rep_filter_emulated", doca_devinfo_rep_cap_is_filter_emulated_supported),
          ASK("rep_filter_net", doca_devinfo_rep_cap_is_filter_net_supported),
          ASK("sync_event_task_get", doca_sync_event_cap_task_get_is_supported),
          ASK("sync_event_task_notify_add", doca_sync_event_cap_task_notify_add_is_supported),
          ASK("sync_event_task_notify_set", doca_sync_event_cap_task_notify_set_is_supported),
          ASK("sync_event_task_wait_eq", doca_sync_event_cap_task_wait_eq_is_supported),
          ASK("sync_event_task_wait_neq", doca_sync_event_cap_task_wait_neq_is_supported)}},
        {"aes_gcm",
         {ASK("task_decrypt_max_buf_size", doca_aes_gcm_cap_task_decrypt_get_max_buf_size),
          ASK("task_decrypt_max_iv_len", doca_aes_gcm_cap_task_decrypt_get_max_iv_len),
          ASK("task_decrypt_max_list_buf_num_elem",
              doca_aes_gcm_cap_task_decrypt_get_max_list_buf_num_elem),
          ASK("task_decrypt", doca_aes_gcm_cap_task_decrypt_is_supported),
          ASK("task_decrypt_tag_128", doca_aes_gcm_cap_task_decrypt_is_tag_128_supported),
          ASK("task_decrypt_tag_96", doca_aes_gcm_cap_task_decrypt_is_tag_96_supported),
          ASK("task_encrypt_max_buf_size", doca_aes_gcm_cap_task_encrypt_get_max_buf_size),
          ASK("task_encrypt_max_iv_len", doca_aes_gcm_cap_task_encrypt_get_max_iv_len),
          ASK("task_encrypt_max_list_buf_num_elem",
              doca_aes_gcm_cap_task_encrypt_get_max_list_buf_num_elem),
          ASK("task_encrypt", doca_aes_gcm_cap_task_encrypt_is_supported),
          ASK("task_encrypt_tag_128", doca_aes_gcm_cap_task_encrypt_is_tag_128_supported),
          ASK("task_encrypt_tag_96", doca_aes_gcm_cap_task_encrypt_is_tag_96_supported)}},
        {"apsh"},
        {"argp"},
        {"comch",
         {ASK("client", doca_comch_cap_client_is_supported),
          ASK("max_clients", doca_comch_cap_get_max_clients),
          ASK("max_msg_size", doca_comch_cap_get_max_msg_size),
          ASK("max_name_len", doca_comch_cap_get_max_name_len),
          ASK("max_recv_queue_size", doca_comch_cap_get_max_recv_queue_size),
          ASK("max_send_tasks", doca_comch_cap_get_max_send_tasks),
          ASK("server", doca_comch_cap_server_is_supported),
          ASK("consumer_max_buf_list_len", doca_comch_consumer_cap_get_max_buf_list_len),
          ASK("consumer_max_buf_size", doca_comch_consumer_cap_get_max_buf_size),
          ASK("consumer_max_consumers", doca_comch_consumer_cap_get_max_consumers),
          ASK("consumer_max_imm_data_len", doca_comch_consumer_cap_get_max_imm_data_len),
          ASK("consumer_max_num_tasks", doca_comch_consumer_cap_get_max_num_tasks),
          ASK("consumer", doca_comch_consumer_cap_is_supported),
          ASK("producer_max_buf_list_len", doca_comch_producer_cap_get_max_buf_list_len),
          ASK("producer_max_buf_size", doca_comch_producer_cap_get_max_buf_size),
          ASK("producer_max_num_tasks", doca_comch_producer_cap_get_max_num_tasks),
          ASK("producer_max_producers", doca_comch_producer_cap_get_max_producers),
          ASK("producer", doca_comch_producer_cap_is_supported)}},
        {"compress",
         {ASK("task_compress_deflate_max_buf_list_len",
              doca_compress_cap_task_compress_deflate_get_max_buf_list_len),
          ASK("task_compress_deflate_max_buf_size",
              doca_compress_cap_task_compress_deflate_get_max_buf_size),
          ASK("task_compress_deflate", doca_compress_cap_task_compress_deflate_is_supported),
          ASK("task_decompress_deflate_max_buf_list_len",
              doca_compress_cap_task_decompress_deflate_get_max_buf_list_len),
          ASK("task_decompress_deflate_max_buf_size",
              doca_compress_cap_task_decompress_deflate_get_max_buf_size),
          ASK("task_decompress_deflate", doca_compress_cap_task_decompress_deflate_is_supported),
          ASK("task_decompress_lz4_block_max_buf_list_len",
              doca_compress_cap_task_decompress_lz4_block_get_max_buf_list_len),
          ASK("task_decompress_lz4_block_max_buf_size",
              doca_compress_cap_task_decompress_lz4_block_get_max_buf_size),
          ASK("task_decompress_lz4_block",
              doca_compress_cap_task_decompress_lz4_block_is_supported),
          ASK("task_decompress_lz4_stream_max_buf_list_len",
              doca_compress_cap_task_decompress_lz4_stream_get_max_buf_list_len),
          ASK("task_decompress_lz4_stream_max_buf_size",
              doca_compress_cap_task_decompress_lz4_stream_get_max_buf_size),
          ASK("task_decompress_lz4_stream",
              doca_compress_cap_task_decompress_lz4_stream_is_supported)}},
        {"devemu",
         {ASK("pci_max_hotplug_devices", doca_devemu_pci_cap_get_max_hotplug_devices),
          ASK("pci_max_types", doca_devemu_pci_cap_get_max_types)}},
        {"dma",
         {ASK("task_memcpy_max_buf_list_len", doca_dma_cap_task_memcpy_get_max_buf_list_len),
          ASK("task_memcpy_max_buf_size", doca_dma_cap_task_memcpy_get_max_buf_size),
          ASK("task_memcpy", doca_dma_cap_task_memcpy_is_supported)}},
        {"dpa", {ASK("dpa", doca_dpa_cap_is_supported)}},
        {"dpdk_bridge"},
        {"erasure_coding",
         {ASK("max_block_size", doca_ec_cap_get_max_block_size),
          ASK("max_buf_list_len", doca_ec_cap_get_max_buf_list_len),
          ASK("task_create", doca_ec_cap_task_create_is_supported),
          ASK("task_galois_mul", doca_ec_cap_task_galois_mul_is_supported),
          ASK("task_recover", doca_ec_cap_task_recover_is_supported),
          ASK("task_update", doca_ec_cap_task_update_is_supported)}},
        {"eth",
         {ASK("rxq_max_burst_size", doca_eth_rxq_cap_get_max_burst_size),
          ASK("rxq_max_metadata_num", doca_eth_rxq_cap_get_max_metadata_num),
          ASK("rxq_max_packet_headroom", doca_eth_rxq_cap_get_max_packet_headroom),
          ASK("rxq_max_packet_size", doca_eth_rxq_cap_get_max_packet_size),
          ASK("rxq_max_packet_tailroom", doca_eth_rxq_cap_get_max_packet_tailroom),
          ASK("rxq_max_recv_buf_list_len", doca_eth_rxq_cap_get_max_recv_buf_list_len),
          ASK("txq_max_lso_header_size", doca_eth_txq_cap_get_max_lso_header_size),
          ASK("txq_max_lso_msg_size", doca_eth_txq_cap_get_max_lso_msg_size),
          ASK("txq_max_metadata_num", doca_eth_txq_cap_get_max_metadata_num),
          ASK("txq_max_send_buf_list_len", doca_eth_txq_cap_get_max_send_buf_list_len),
          ASK("txq_l3_chksum_offload", doca_eth_txq_cap_is_l3_chksum_offload_supported),
          ASK("txq_l4_chksum_offload", doca_eth_txq_cap_is_l4_chksum_offload_supported)}},
        {"flow", {ASK("ct_dev", doca_flow_ct_cap_is_dev_supported)}},
        {"gpunetio"},
        {"mgmt"},
        {"pcc", {ASK("np", doca_pcc_np_cap_is_supported)}},
        {"rdma",
         {ASK("gid_table_size", doca_rdma_cap_get_gid_table_size),
          ASK("max_message_size", doca_rdma_cap_get_max_message_size),
          ASK("max_recv_queue_size", doca_rdma_cap_get_max_recv_queue_size),
          ASK("max_send_buf_list_len", doca_rdma_cap_get_max_send_buf_list_len),
          ASK("max_send_queue_size", doca_rdma_cap_get_max_send_queue_size),
          ASK("task_atomic_cmp_swp", doca_rdma_cap_task_atomic_cmp_swp_is_supported),
          ASK("task_atomic_fetch_add", doca_rdma_cap_task_atomic_fetch_add_is_supported),
          ASK("task_read", doca_rdma_cap_task_read_is_supported),
          ASK("task_receive", doca_rdma_cap_task_receive_is_supported),
          ASK("task_remote_net_sync_event_get",
              doca_rdma_cap_task_remote_net_sync_event_get_is_supported),
          ASK("task_remote_net_sync_event_notify_add",
              doca_rdma_cap_task_remote_net_sync_event_notify_add_is_supported),
          ASK("task_remote_net_sync_event_notify_set",
              doca_rdma_cap_task_remote_net_sync_event_notify_set_is_supported),
          ASK("task_send_imm", doca_rdma_cap_task_send_imm_is_supported),
          ASK("task_send", doca_rdma_cap_task_send_is_supported),
          ASK("task_write_imm", doca_rdma_cap_task_write_imm_is_supported),
          ASK("task_write", doca_rdma_cap_task_write_is_supported)}},
        {"rmax"},
        {"sha",
         {ASK("max_list_buf_num_elem", doca_sha_cap_get_max_list_buf_num_elem),
          ASK("max_src_buf_size", doca_sha_cap_get_max_src_buf_size)}},
        {"telemetry"},
        {"telemetry_exporter"},
        {"urom"},
        {"verbs"},
    };
    return all;
}

}  // namespace softdpu::caps
