// Turns the matches of a pipe and its entries into keys and tests.
#pragma once

#include "doca/flow/fields.hpp"
#include "net/pipeline/pipe.hpp"

namespace softdpu::doca {

/// A basic, LPM or hash pipe's match.
class MatchTemplate {
public:
    /// `mask` may be null.
    MatchTemplate(doca_flow_pipe_type type, const doca_flow_match& match,
                  const doca_flow_match* mask);

    /// Fills in the entry's key, and returns the length of its prefix. `used` becomes the fields of
    /// that key, if they are not just `key`.
    unsigned make_key(net::Entry& entry, const doca_flow_match& match,
                      const doca_flow_match* prefix, std::vector<net::MaskedField>& used) const;
    std::vector<uint64_t> values_in(const doca_flow_match& match) const;

    std::vector<net::Test> constants;
    std::vector<net::MaskedField> key;

private:
    std::vector<FlowField> sources_;
    size_t prefix_fields_ = 0;  ///< They come first.
};

std::vector<net::Test> control_tests(const doca_flow_match& match, const doca_flow_match* mask,
                                     const doca_flow_match_condition* condition);
std::vector<net::Test> acl_tests(const doca_flow_match& of_pipe, const doca_flow_match& match,
                                 const doca_flow_match& mask);

}  // namespace softdpu::doca
