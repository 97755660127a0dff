#pragma once

#include <doca_dpa_dev_verbs.h>

enum ring { QP_SENDS, QP_RECEIVES, ETH_SENDS, ETH_RECEIVES };

struct order {
    uint32_t opcode;
    uint32_t unsignalled;
    uint32_t count;
    struct doca_dpa_dev_verbs_sge pieces[3];
    uint64_t remote;
    uint32_t remote_key;
    uint64_t operand;  ///< The immediate value, the addend, or what is compared.
    uint64_t swap;
};

struct element {
    uint32_t type;
    uint32_t counter;
    uint32_t length;
    uint32_t immediate;
    uint32_t user_data;
    uint64_t time;
};

struct listener {
    uint64_t completion;
    uint64_t event;
};
