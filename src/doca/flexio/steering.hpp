// The objects of mlx5dv_dr_*, over a port's pipes. The caller holds `steering_lock`.
#pragma once

#include <list>

#include "doca/common/object/entry.hpp"
#include "doca/flexio/match.hpp"
#include "net/wire/port.hpp"

namespace softdpu::doca::flexio {

std::mutex& steering_lock();

/// Counts the objects that were made from this one, or that name it.
class Used {
public:
    /// Keeps `object` from being destroyed.
    template <class T>
    class By {
    public:
        explicit By(T& object) : object_(object) { ++object_.users_; }
        By(const By&) = delete;
        By& operator=(const By&) = delete;
        ~By() { --object_.users_; }
        T* operator->() const { return &object_; }
        T& operator*() const { return object_; }

    private:
        T& object_;
    };

protected:
    void require_unused(diag::Subject subject, const char* users) const;

private:
    unsigned users_ = 0;
};

/// In the order of mlx5dv_dr_domain_type.
enum class Direction { receive, transmit, through_switch };

class SteeredPort;

class SteeringDomain : public Used {
public:
    using CType = mlx5dv_dr_domain;
    SteeringDomain(const lab::Function& function, Direction direction);
    void check_destroyable() const { require_unused(handle.subject(), "tables and actions"); }

    /// Level 0 is the port's root, which its domains of one direction share.
    std::shared_ptr<net::Pipe> pipe_at(uint32_t level) const;
    /// Where a frame goes that no rule takes.
    net::Forward miss() const;
    net::Port& port() const;

    const Direction direction;
    Handle<CType> handle{this};

private:
    std::shared_ptr<SteeredPort> steered_;
};

class SteeringTable : public Used {
public:
    using CType = mlx5dv_dr_table;
    SteeringTable(SteeringDomain& domain, uint32_t level)
        : domain(domain), level(level), pipe(domain.pipe_at(level)) {}
    void check_destroyable() const { require_unused(handle.subject(), "matchers and actions"); }

    const By<SteeringDomain> domain;
    const uint32_t level;
    const std::shared_ptr<net::Pipe> pipe;
    Handle<CType> handle{this};
};

class Matcher : public Used {
public:
    using CType = mlx5dv_dr_matcher;
    Matcher(SteeringTable& table, uint16_t priority, const MatchBytes& mask)
        : table(table), priority(priority), mask(mask) {}
    void check_destroyable() const { require_unused(handle.subject(), "rules"); }

    const By<SteeringTable> table;
    const uint16_t priority;
    const MatchBytes mask;
    Handle<CType> handle{this};
};

class SteeringAction : public Used {
public:
    using CType = mlx5dv_dr_action;
    struct Queue {
        const net::Port* port;
        uint16_t id;
    };

    explicit SteeringAction(bool drops);
    explicit SteeringAction(Queue queue);
    explicit SteeringAction(SteeringTable& table);
    SteeringAction(SteeringDomain& domain, uint32_t vport);
    void check_destroyable() const { require_unused(handle.subject(), "rules"); }

    /// Refuses a domain in which it makes no sense.
    net::Forward forward_in(const SteeringDomain& domain) const;

    Handle<CType> handle{this};

private:
    net::Forward forward_;
    std::optional<By<SteeringTable>> table_;
    std::optional<By<SteeringDomain>> domain_;
    const net::Port* port_ = nullptr;  ///< The only one on which it works, if there is such.
    Direction direction_ = Direction::receive;
};

class SteeringRule {
public:
    using CType = mlx5dv_dr_rule;
    SteeringRule(Matcher& matcher, const MatchBytes& value, SteeringAction& action);
    SteeringRule(const SteeringRule&) = delete;
    SteeringRule& operator=(const SteeringRule&) = delete;
    ~SteeringRule();

    Handle<CType> handle{this};

private:
    const Used::By<Matcher> matcher_;
    const Used::By<SteeringAction> action_;
    std::list<net::Entry> entries_;
};

}  // namespace softdpu::doca::flexio
