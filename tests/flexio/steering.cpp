#include "flexio/ports.hpp"

namespace softdpu::test {
namespace {

using namespace std::string_literals;

class FlexioSteering : public FlexioPorts {
protected:
    FlexioSteering() {
        run(first);
        run(second);
    }

    static std::string ip6_frame(char hop_limit) {
        return Packet{}.bytes().substr(0, 12) + "\x86\xdd\x60\0\0\0\0\x08\x11"s + hop_limit +
               std::string(16, 'a') + std::string(16, 'b') + "\0\1\0\2\0\x08\0\0"s;
    }

    Receives first = receives();
    Receives second = receives();
};

TEST_F(FlexioSteering, DomainsShareTheRootAndTheLowerPriorityWins) {
    rule(table(domain()), {{6, "\x08\x00"s}}, leading_to(first), 2);
    rule(table(domain()), {{30, "\x00\x35"s}}, leading_to(second), 1);
    deliver(Packet{.destination_port = 53}.bytes(), second);
    deliver(Packet{.destination_port = 53, .tcp = true}.bytes(), first);
    deliver(Packet{}.bytes(), first);
}

TEST_F(FlexioSteering, EachFieldIsFoundInTheFrame) {
    const std::string tcp = Packet{.tcp = true}.bytes();
    const std::string udp = Packet{}.bytes();
    const std::string tagged = udp.substr(0, 12) + "\x81\x00\x20\x07"s + udp.substr(12);
    const std::vector<std::pair<MatchParts, std::string>> cases{
        {{{0, udp.substr(6, 6)}}, udp},
        {{{14, "\x20\x07"s}}, tagged},
        {{{16, "\x06"s}}, tcp},
        {{{16, "\x11"s}}, ip6_frame(1)},
        {{{19, "\x18"s}, {20, "\x03\xe8\x07\xd0"s}}, tcp},
        {{{27, "\x09"s}}, ip6_frame(9)},
        {{{44, "\x0a\0\0\1"s}, {60, "\x0a\0\0\2"s}}, udp},
        {{{32, std::string(16, 'a')}, {48, std::string(16, 'b')}}, ip6_frame(1)}};
    mlx5dv_dr_table* root = table(domain());
    mlx5dv_dr_action* wanted = leading_to(first);
    rule(root, {{8, udp.substr(0, 6)}}, leading_to(second), 1);
    for (auto [value, frame] : cases) {
        SCOPED_TRACE(value.begin()->first);
        for (const Receives* queue : {&first, &second}) {
            mlx5dv_dr_rule* made =
                mlx5dv_dr_rule_create(matcher(root, value), Match(value).get(), 1, &wanted);
            deliver(frame, *queue);
            EXPECT_EQ(mlx5dv_dr_rule_destroy(made), 0);
            value.rbegin()->second.back() ^= 2;
        }
    }
}

TEST_F(FlexioSteering, AFrameGoesOnToAnotherTableOrIsDropped) {
    mlx5dv_dr_domain* receiving = domain();
    mlx5dv_dr_table* root = table(receiving);
    mlx5dv_dr_table* next = table(receiving, 1);
    rule(root, {}, action(mlx5dv_dr_action_create_dest_table(next)), 1);
    rule(root, {{16, "\x06"s}}, action(mlx5dv_dr_action_create_drop()));
    rule(next, {}, leading_to(first));
    OK(sender.send(Packet{.tcp = true}.bytes()));
    deliver(Packet{}.bytes(), first);
}

TEST_F(FlexioSteering, WhatIsSentPassesTheTransmitDomainAndThenTheSwitch) {
    Receives relay = receives();
    relay.state.sends = send_ring;
    run(relay);
    rule(table(domain()), {{8, Packet{}.bytes().substr(0, 6)}}, leading_to(relay));
    mlx5dv_dr_action* drop = action(mlx5dv_dr_action_create_drop());
    rule(table(domain(MLX5DV_DR_DOMAIN_TYPE_NIC_TX)), {{30, "\0\1"s}}, drop);
    mlx5dv_dr_domain* fdb = domain(MLX5DV_DR_DOMAIN_TYPE_FDB);
    mlx5dv_dr_table* root = table(fdb);
    rule(root, {{30, "\0\3"s}}, action(mlx5dv_dr_action_create_dest_vport(fdb, 0xffff)));
    rule(root, {}, drop, 1);
    for (uint16_t port = 1; port <= 3; ++port)
        deliver(Packet{.destination_port = port}.bytes(), relay);
    EXPECT_EQ(receiver.next().bytes, to_second_port(Packet{.destination_port = 3}.bytes()));
}

TEST_F(FlexioSteering, MistakesGiveAnErrnoAndAFinding) {
    const auto refused = [](const void* result, int error, const std::string& rule) {
        EXPECT_EQ(errno, error);
        EXPECT_EQ(result, nullptr);
        EXPECT_EQ(take_findings({rule}), Rules{rule});
    };
    mlx5dv_dr_domain* receiving = domain();
    mlx5dv_dr_table* root = table(receiving);
    mlx5dv_dr_action* to_queue = leading_to(first);
    refused(mlx5dv_dr_rule_create(matcher(root, {}), Match({{0, "x"}}).get(), 1, &to_queue), EINVAL,
            "argument-invalid");
    refused(mlx5dv_dr_rule_create(matcher(table(domain(MLX5DV_DR_DOMAIN_TYPE_FDB)), {}),
                                  Match({}).get(), 1, &to_queue),
            EINVAL, "argument-invalid");
    refused(mlx5dv_dr_matcher_create(root, 0, 2, Match({{64, "x"}}).get()), EOPNOTSUPP,
            "unsupported");
    refused(mlx5dv_dr_action_create_dest_table(root), EINVAL, "argument-invalid");
    refused(mlx5dv_dr_action_create_dest_vport(receiving, 0xffff), EINVAL, "argument-invalid");
    refused(mlx5dv_dr_action_create_dest_devx_tir(nullptr), EINVAL, "handle-invalid");
    refused(mlx5dv_dr_action_create_tag(1), EOPNOTSUPP, "unsupported");
    EXPECT_REFUSED(mlx5dv_dr_domain_destroy(receiving), EBUSY, "object-state");
    EXPECT_REFUSED(mlx5dv_dr_table_destroy(root), EBUSY, "object-state");
}

}  // namespace
}  // namespace softdpu::test
