#include "rules/rule.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/text.hpp"

namespace bcast {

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

bool Condition::accepts(const Value& value) const {
    if (std::holds_alternative<std::monostate>(value)) return false;
    if (relation == Relation::at_least) return value >= values.front();
    if (relation == Relation::at_most) return value <= values.front();
    return std::ranges::contains(values, value) == (relation == Relation::one_of);
}

bool Rule::matches(const Case& item, std::string_view id) const {
    const Facts facts(item);
    const auto holds = [&](const Condition& condition) {
        return condition.accepts(condition.property == case_property() ? Value(std::string(id))
                                                                       : condition.property->of(facts));
    };
    const auto all_hold = [&](const Conjunction& conditions) { return std::ranges::all_of(conditions, holds); };
    if (std::ranges::any_of(alternatives, all_hold)) return true;
    if (any_run && item.has("then") && Rule{alternatives, either_order}.matches(with_later_shapes(item), id))
        return true;
    return either_order && item.operands.size() > 1 && Rule{alternatives}.matches(with_first_two_swapped(item), id);
}

size_t Rule::condition_count() const {
    size_t count = 0;
    for (const Conjunction& conditions : alternatives) count += conditions.size();
    return count;
}

Case with_first_two_swapped(Case item) {
    std::swap(item.operands[0].shape, item.operands[1].shape);
    std::swap(item.operands[0].source, item.operands[1].source);
    std::swap(item.operands[0].earlier, item.operands[1].earlier);
    if (item.has("then")) {
        std::vector<std::string> later;
        for (const std::string_view shape : split(item.key("then"), '_')) later.emplace_back(shape);
        if (later.size() > 1) std::swap(later[0], later[1]);
        item.set_key("then", join(later, "_"));
    }
    return item;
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
    return join(alternatives, " or ") + (rule.either_order ? ", in either order" : "") +
           (rule.any_run ? ", in any run" : "");
}

}  // namespace bcast
