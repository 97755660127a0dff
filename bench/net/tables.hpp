#pragma once

#include "net/support/ethernet.hpp"

namespace softdpu::bench {

/// A basic or CT pipe that all frames reach, for flows whose source addresses count from 1.
class FlowTable {
public:
    struct Plan {
        bool tracked = false;
        uint32_t size = 0;
        bool translates = false;  ///< Connections have NAT in both directions.
        uint32_t aging_s = 0;
    };

    FlowTable(const test::Card& card, test::Pipeline& flow, const Plan& plan,
              const doca_flow_fwd& forward);

    /// Adds every flow, and processes them 64 at a time.
    void fill() const;
    uint16_t queue() const { return plan_.tracked ? 1 : 0; }

private:
    void add(const test::Packet& packet) const;

    const test::Pipeline& flow_;
    const Plan plan_;
    doca_flow_pipe* pipe_ = nullptr;
};

}  // namespace softdpu::bench
