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

    /// `item` has the shapes that the engine was given; `id` names the case that was asked for.
    bool matches(const Case& item, std::string_view id) const;
    /// The id, if the rule says nothing but "case is ID".
    const std::string* single_case() const;
};

Rule rule_for_case(std::string id);

std::string to_text(const Rule& rule);

}  // namespace bcast
