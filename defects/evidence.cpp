#include "defects/evidence.hpp"

#include <algorithm>

#include "semantics/case_id.hpp"
#include "support/hash.hpp"

namespace bcast {
namespace {

/// All that decides the properties of a case's operands.
std::string operands_text(std::string_view operands, std::string_view keys, char rule) {
    const size_t then = std::min(keys.size(), keys.find("/then="));
    return std::string(operands).append(keys.substr(then, keys.find('/', then + 1) - then)) += rule;
}

}  // namespace

Evidence::Evidence() : properties_(vocabulary()) {
    properties_.insert(properties_.end(), further_words().begin(), further_words().end());
    for (const PropertyPointer& property : properties_) is_of_setup_.push_back(property->half == Half::setup);
    columns_.resize(properties_.size());
}

void Evidence::describe(const Case& item, bool setup) {
    const Facts facts(item);
    for (size_t i = 0; i < properties_.size(); ++i) {
        if (is_of_setup_[i] != setup) continue;
        const Value value = properties_[i]->of(facts);
        const auto* number = std::get_if<int64_t>(&value);
        const auto* word = std::get_if<std::string>(&value);
        columns_[i].push_back(number != nullptr ? static_cast<Code>(std::min<int64_t>(*number, INT32_MAX))
                              : word != nullptr ? static_cast<Code>(words_.number_of(*word))
                                                : absent);
    }
}

uint32_t Evidence::operands_entry(const Case& item) {
    const std::string id = to_id(item);
    const auto [head, operands, keys] = parts_of_id(id);
    const uint32_t entry = operand_lists_.number_of(operands_text(operands, keys, item.rule_code()));
    if (entry < swapped_.size()) return entry;
    describe(item, false);
    swapped_.push_back(entry);
    if (item.operands.size() > 1) {
        const uint32_t swapped = operands_entry(with_first_two_swapped(item));
        swapped_[entry] = swapped;
    }
    if (item.has("then")) {
        const uint32_t later = operands_entry(with_later_shapes(item));
        later_[entry] = later;
    }
    return entry;
}

Row Evidence::add(std::string_view id, Status status, const std::string& cause) {
    const auto [known, added] = rows_by_hash_.try_emplace(hash_text(id), size());
    if (!added) return known->second;
    const auto [head, operands, keys] = parts_of_id(id);
    // An operand may name a type of its own.
    const bool has_prefix = operands.contains(':');
    const std::optional<Case> item = has_prefix ? std::optional(parse_recorded_case(id)) : std::nullopt;
    const uint32_t setup =
        setups_.number_of(std::string(head).append(keys).append(item ? item->operands.back().type_name() : ""));
    if (setup == setup_rules_.size()) {
        describe(parse_recorded_case(id), true);
        setup_rules_.push_back(parse_recorded_case(id).rule_code());
    }
    const auto listed = operand_lists_.find(operands_text(operands, keys, setup_rules_[setup]));
    const uint32_t kind = kind_texts_.number_of(static_cast<char>(status) + cause);
    if (kind == kinds_.size()) kinds_.push_back({status, cause});
    rows_.push_back({setup, listed ? *listed : operands_entry(parse_recorded_case(id)), kind});
    id_ends_.push_back(ids_.append(id).size());
    return known->second;
}

std::optional<Row> Evidence::find(std::string_view id) const {
    const auto found = rows_by_hash_.find(hash_text(id));
    return found == rows_by_hash_.end() ? std::nullopt : std::optional(found->second);
}

std::string Evidence::id(Row row) const {
    const size_t start = row == 0 ? 0 : id_ends_[row - 1];
    return ids_.substr(start, id_ends_[row] - start);
}

Case Evidence::case_at(Row row) const {
    return parse_recorded_case(id(row));
}

Value Evidence::value_of(size_t property, Code code) const {
    if (code == absent) return {};
    return properties_[property]->kind == PropertyKind::word ? Value(words_[code]) : Value(int64_t{code});
}

Evidence::Places Evidence::places_of(const Rows& rows) const {
    Places places;
    for (const Row row : rows) {
        places[0].push_back(rows_[row].setup);
        places[1].push_back(rows_[row].operands);
        places[2].push_back(swapped_[rows_[row].operands]);
    }
    return places;
}

void Evidence::codes(size_t property, const Places& places, bool swapped, std::vector<Code>& into) const {
    const std::vector<uint32_t>& entries = places[is_of_setup_[property] ? 0 : swapped ? 2 : 1];
    into.resize(entries.size());
    std::transform(entries.begin(), entries.end(), into.begin(),
                   [column = columns_[property].data()](uint32_t entry) { return column[entry]; });
}

/// In loops with no branch, which compilers vectorise.
void Evidence::keep_meeting(const Condition& condition, size_t property, std::vector<uint8_t>& entries) const {
    const auto keep = [column = columns_[property].data(), size = entries.size()](uint8_t* flags, auto test) {
        for (size_t i = 0; i < size; ++i) flags[i] &= static_cast<uint8_t>(test(column[i]));
    };
    std::vector<Code> listed;
    for (const Value& value : condition.values) {
        if (const auto* number = std::get_if<int64_t>(&value)) {
            listed.push_back(static_cast<Code>(std::clamp<int64_t>(*number, absent + 1, INT32_MAX)));
        } else if (const auto word = words_.find(std::get<std::string>(value))) {
            listed.push_back(static_cast<Code>(*word));
        }
    }
    keep(entries.data(), [](Code code) { return code != absent; });
    if (condition.relation == Relation::at_least)
        return keep(entries.data(), [least = listed[0]](Code code) { return code >= least; });
    if (condition.relation == Relation::at_most)
        return keep(entries.data(), [most = listed[0]](Code code) { return code <= most; });
    std::vector<uint8_t> unlisted(entries.size(), 1);
    for (const Code each : listed) keep(unlisted.data(), [each](Code code) { return code != each; });
    const uint8_t flip = condition.relation == Relation::one_of ? 1 : 0;
    std::transform(entries.begin(), entries.end(), unlisted.begin(), entries.begin(),
                   [flip](uint8_t kept, uint8_t other) { return kept & (other ^ flip); });
}

/// Of setups, and of operand lists.
std::array<std::vector<uint8_t>, 2> Evidence::entries_meeting(const Conjunction& conditions) const {
    std::array<std::vector<uint8_t>, 2> meeting{std::vector<uint8_t>(setups_.size(), 1),
                                                std::vector<uint8_t>(swapped_.size(), 1)};
    for (const Condition& condition : conditions) {
        const size_t property = std::ranges::find(properties_, condition.property) - properties_.begin();
        keep_meeting(condition, property, meeting[is_of_setup_.at(property) ? 0 : 1]);
    }
    return meeting;
}

RowFlags Evidence::holds(const Rule& rule) const {
    RowFlags held(size());
    for (const Conjunction& conditions : rule.alternatives) {
        const auto is_known = [&](const Condition& each) { return std::ranges::contains(properties_, each.property); };
        if (!std::ranges::all_of(conditions, is_known)) {
            for (Row row = 0; row < size(); ++row) held[row] = rule.matches(case_at(row), id(row));
            return held;
        }
        auto [setups, operands] = entries_meeting(conditions);
        for (size_t entry = 0; rule.either_order && entry < operands.size(); ++entry)
            operands[entry] |= operands[swapped_[entry]];
        for (auto first = later_.begin(); rule.any_run && first != later_.end(); ++first)
            operands[first->first] |= operands[first->second];
        const uint8_t* by_setup = setups.data();
        const uint8_t* by_operands = operands.data();
        uint8_t* flag = held.data();
        for (const Entry& entry : rows_) *flag++ |= by_setup[entry.setup] & by_operands[entry.operands];
    }
    return held;
}

}  // namespace bcast
