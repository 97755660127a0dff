#pragma once

#include "doca/common/object/handle.hpp"

namespace softdpu::doca {

/// One more handle of an object, for the calls that take it as a `C`.
template <class Owner, class C>
struct Facet {
    using CType = C;

    explicit Facet(Owner& owner) : owner(owner) {}

    Owner& owner;
    Handle<C> handle{this};
};

template <class Owner, class C>
Owner& owner_of(const C* handle) {
    return live<Facet<Owner, C>>(handle).owner;
}

}  // namespace softdpu::doca
