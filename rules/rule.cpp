#include "rules/rule.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/text.hpp"

namespace bcast {
namespace {

std::string to_text(const Condition& condition) {
    const Property& property = *condition.property;
    if (property.kind == PropertyKind::flag) return condition.accepts(int64_t{1}) ? property.name : property.denial;
    std::vector<std::string> values;
    for (const Value& value : condition.values) {
        const auto* word = std::get_if<std::string>(&value);
        values.push_back(word != nullptr ? *word : std::to_string(std::get<int64_t>(value)));
    }
    if (values.size() > 1) {
        return fmt::format("{} is {} of ({})", property.name, condition.relation == Relation::one_of ? "one" : "none",
                           join(values, ", "));
    }
    constexpr std::array<std::string_view, 4> verbs{"is", "is not", "is at least", "is at most"};
    return fmt::format("{} {} {}", property.name, verbs[static_cast<size_t>(condition.relation)], values.front());
}

}  // namespace

bool Condition::accepts(const Value& value) const {
    if (std::holds_alternative<std::monostate>(value)) return false;
    if (relation == Relation::at_least) return value >= values.front();
    if (relation == Relation::at_most) return value <= values.front();
    return (std::find(values.begin(), values.end(), value) != values.end()) == (relation == Relation::one_of);
}

bool Rule::matches(const Case& item, std::string_view id) const {
    const Facts facts(item);
    const auto holds = [&](const Condition& condition) {
        return condition.accepts(condition.property == case_property() ? Value(std::string(id))
                                                                       : condition.property->of(facts));
    };
    return std::any_of(alternatives.begin(), alternatives.end(), [&](const Conjunction& conditions) {
        return std::all_of(conditions.begin(), conditions.end(), holds);
    });
}

const std::string* Rule::single_case() const {
    if (alternatives.size() != 1 || alternatives[0].size() != 1) return nullptr;
    const Condition& only = alternatives[0][0];
    const bool names_one =
        only.property == case_property() && only.relation == Relation::one_of && only.values.size() == 1;
    return names_one ? &std::get<std::string>(only.values[0]) : nullptr;
}

Rule rule_for_case(std::string id) {
    return {{{{case_property(), Relation::one_of, {std::move(id)}}}}};
}

std::string to_text(const Rule& rule) {
    std::vector<std::string> alternatives;
    for (const Conjunction& conditions : rule.alternatives) {
        std::vector<std::string> parts;
        for (const Condition& condition : conditions) parts.push_back(to_text(condition));
        alternatives.push_back(parts.empty() ? "every case" : join(parts, " and "));
    }
    return join(alternatives, " or ");
}

}  // namespace bcast
