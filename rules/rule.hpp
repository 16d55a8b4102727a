#pragma once

#include <optional>
#include <string>
#include <vector>

#include "rules/property.hpp"

namespace bcast {

enum class Relation : uint8_t { one_of, none_of, at_least, at_most };

struct Condition {
    PropertyPointer property;
    Relation relation = Relation::one_of;
    std::vector<Value> values;

    bool accepts(const Value& value) const;
};

/// Conditions that must all hold. With none, every case.
using Conjunction = std::vector<Condition>;

struct Rule {
    std::vector<Conjunction> alternatives{{}};
    bool either_order = false;  ///< It also holds if it would with the first two operands changing places.
    bool any_run = false;       ///< It also holds if it would for the shapes that `then` names.

    /// `item` has the shapes that the engine was given; `id` names the case that was asked for.
    bool matches(const Case& item, std::string_view id) const;
    /// The id, if the rule says nothing but "case is ID".
    const std::string* single_case() const;
    size_t condition_count() const;
};

/// The first two operands trade shapes and sources.
Case with_first_two_swapped(Case item);

Rule rule_for_case(std::string id);

std::string to_text(const Condition& condition);
std::string to_text(const Rule& rule);

}  // namespace bcast
