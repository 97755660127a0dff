/* Parsers for a program's own headers, from release 3.3. Offsets count from the first bit. */
#ifndef SOFTDPU_DOCA_FLOW_CUSTOM_HEADER_H
#define SOFTDPU_DOCA_FLOW_CUSTOM_HEADER_H

#include <stdint.h>

#include <doca_compat.h>
#include <doca_error.h>

#ifdef __cplusplus
extern "C" {
#endif

struct doca_flow_custom_header;
struct doca_flow_custom_header_sampler;

enum doca_flow_custom_header_sampler_tunnel_mode {
    DOCA_FLOW_CUSTOM_HEADER_SAMPLER_TUNNEL_MODE_OUTER,
};

DOCA_EXPERIMENTAL doca_error_t
doca_flow_custom_header_create(struct doca_flow_custom_header** header);
DOCA_EXPERIMENTAL doca_error_t
doca_flow_custom_header_destroy(struct doca_flow_custom_header* header);
DOCA_EXPERIMENTAL doca_error_t doca_flow_custom_header_length_field_set_fixed_length(
    struct doca_flow_custom_header* header, uint32_t bits);
DOCA_EXPERIMENTAL doca_error_t doca_flow_custom_header_length_field_set_offset(
    struct doca_flow_custom_header* header, uint32_t bits);
DOCA_EXPERIMENTAL doca_error_t doca_flow_custom_header_length_field_set_length(
    struct doca_flow_custom_header* header, uint32_t bits);
DOCA_EXPERIMENTAL doca_error_t doca_flow_custom_header_length_field_set_multiplier(
    struct doca_flow_custom_header* header, uint32_t factor);
DOCA_EXPERIMENTAL doca_error_t doca_flow_custom_header_tlv_options_set_offset(
    struct doca_flow_custom_header* header, uint32_t bits);
DOCA_EXPERIMENTAL doca_error_t doca_flow_custom_header_tlv_options_set_fixed_length(
    struct doca_flow_custom_header* header, uint32_t bits);
DOCA_EXPERIMENTAL doca_error_t doca_flow_custom_header_tlv_options_type_set_offset(
    struct doca_flow_custom_header* header, uint32_t bits);
DOCA_EXPERIMENTAL doca_error_t doca_flow_custom_header_tlv_options_type_set_length(
    struct doca_flow_custom_header* header, uint32_t bits);
DOCA_EXPERIMENTAL doca_error_t doca_flow_custom_header_tlv_options_length_set_offset(
    struct doca_flow_custom_header* header, uint32_t bits);
DOCA_EXPERIMENTAL doca_error_t doca_flow_custom_header_tlv_options_length_set_length(
    struct doca_flow_custom_header* header, uint32_t bits);
DOCA_EXPERIMENTAL doca_error_t doca_flow_custom_header_tlv_options_length_set_multiplier(
    struct doca_flow_custom_header* header, uint32_t factor);

DOCA_EXPERIMENTAL doca_error_t doca_flow_custom_header_sampler_create(
    struct doca_flow_custom_header* header, struct doca_flow_custom_header_sampler** sampler);
DOCA_EXPERIMENTAL doca_error_t
doca_flow_custom_header_sampler_destroy(struct doca_flow_custom_header_sampler* sampler);
DOCA_EXPERIMENTAL doca_error_t doca_flow_custom_header_sampler_set_offset(
    struct doca_flow_custom_header_sampler* sampler, uint32_t bits);
DOCA_EXPERIMENTAL doca_error_t doca_flow_custom_header_sampler_set_length(
    struct doca_flow_custom_header_sampler* sampler, uint32_t bits);
DOCA_EXPERIMENTAL doca_error_t doca_flow_custom_header_sampler_enable_is_options(
    struct doca_flow_custom_header_sampler* sampler, uint32_t option);
DOCA_EXPERIMENTAL doca_error_t doca_flow_custom_header_sampler_set_tunnel_mode(
    struct doca_flow_custom_header_sampler* sampler,
    enum doca_flow_custom_header_sampler_tunnel_mode mode);
DOCA_EXPERIMENTAL doca_error_t doca_flow_custom_header_sampler_get_match_definition(
    struct doca_flow_custom_header_sampler* sampler, const char** name);
DOCA_EXPERIMENTAL doca_error_t doca_flow_custom_header_sampler_get_valid_bit_definition(
    struct doca_flow_custom_header_sampler* sampler, const char** name);
DOCA_EXPERIMENTAL doca_error_t doca_flow_custom_header_sampler_get_action_definition(
    struct doca_flow_custom_header_sampler* sampler, const char** name);

#ifdef __cplusplus
}
#endif

#endif
