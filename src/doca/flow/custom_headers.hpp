// A program's own headers, the samplers that pick fields out of them, and the graph that says
// where they come. None of it changes once the graph is bound.
#pragma once

#include <doca_flow_custom_header_graph.h>

#include <memory>

#include "doca/common/object/handle.hpp"
#include "net/pipeline/custom_headers.hpp"

namespace softdpu::doca {

class HeaderSampler;
struct HeaderArc;

struct CustomHeader {
    using CType = doca_flow_custom_header;

    /// It refuses while a bound graph has the header.
    net::CustomHeader& configure();
    void check_unbound() const;
    void check_destroyable() const;

    net::CustomHeader layout;
    std::vector<const HeaderSampler*> samplers;
    unsigned arcs = 0;
    bool bound = false;
    Handle<CType> handle{this};
};

class HeaderSampler {
public:
    using CType = doca_flow_custom_header_sampler;

    explicit HeaderSampler(CustomHeader& header);
    ~HeaderSampler();

    HeaderSampler& configure();
    void check_destroyable() const { header.check_unbound(); }

    /// The field of a live sampler, by its name without a definition's prefix.
    static std::optional<net::Field> field_named(std::string_view name);

    /// What the program is told to define. Entries keep the names, so they are never freed.
    struct Names {
        std::string match, present, action;
    };

    CustomHeader& header;
    const uint32_t number;
    const Names& names;
    net::BitRange bits;
    std::optional<uint32_t> option;
    Handle<CType> handle{this};
};

class HeaderGraph {
public:
    using CType = doca_flow_custom_header_graph;

    /// Binding it to one device serves all of them.
    void bind();
    void unbind();
    void check_unbound() const;
    void check_destroyable() const;

    std::vector<const HeaderArc*> arcs;
    Handle<CType> handle{this};

private:
    bool bound_ = false;
};

struct HeaderArc {
    using CType = doca_flow_custom_header_graph_arc;

    explicit HeaderArc(HeaderGraph& graph);
    ~HeaderArc();

    void lead_to(CustomHeader* next);
    void check_destroyable() const { graph.check_unbound(); }

    HeaderGraph& graph;
    std::optional<uint16_t> udp_port;
    CustomHeader* header = nullptr;
    Handle<CType> handle{this};
};

}  // namespace softdpu::doca
