#include "rules/case_table.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "semantics/case_id.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

// A setup is stored as "op/type|/keys|" followed by the operands if they name types of their own, and an operand
// list as "/operands|as_run|" followed by the broadcasting rule. So each text decides all properties of its half.
namespace bcast {
namespace {

bool names_a_type(std::string_view operands) {
    for (size_t colon = operands.find(':'); colon != std::string_view::npos; colon = operands.find(':', colon + 1)) {
        const size_t start = operands.find_last_of("/:-", colon - 1) + 1;
        if (find_named(source_table(), operands.substr(start, colon - start)) == nullptr) return true;
    }
    return false;
}

std::string_view field(std::string_view text, int index) {
    for (; index > 0; --index) text.remove_prefix(text.find('|') + 1);
    return text.substr(0, text.find('|'));
}

float cost_of(const Case& item) {
    float cost = 0;
    for (const Operand& operand : item.operands) {
        cost += static_cast<float>(element_count(operand.shape) + std::ssize(operand.shape)) +
                (operand.source == Source::input ? 0.0F : 8.0F);
    }
    return cost;
}

/// Puts the values in ascending order, so that a range of numbers is a range of codes.
void sort_values(Column& column, const std::map<Value, uint16_t>& first_codes) {
    std::vector<uint16_t> sorted_codes(first_codes.size());
    for (const auto& [value, code] : first_codes) {
        sorted_codes[code] = static_cast<uint16_t>(column.values.size());
        column.values.push_back(value);
    }
    for (uint16_t& code : column.codes) code = sorted_codes[code];
}

}  // namespace

void CaseTable::add(std::string_view id, std::string_view as_run_shapes) {
    if (!columns_.empty()) throw std::logic_error("a case was added to a table that is in use");
    const auto [head, operands, keys] = parts_of_id(id);
    std::optional<Case> item;
    const auto parsed = [&]() -> const Case& {
        if (item) return *item;
        if (to_id(parse_recorded_case(id)) != id)
            throw InputError("case id '" + one_line(id, 100) + "' is not as bcast writes it");
        return item.emplace(parse_case_as_run(id, as_run_shapes));
    };

    scratch_.assign(head).append("|").append(keys).append("|");
    if (names_a_type(operands)) scratch_ += operands;
    const bool same_setup = !rows_.empty() && texts_[0][rows_.back()[0]] == scratch_;
    const uint32_t setup = same_setup ? rows_.back()[0] : texts_[0].number_of(scratch_);
    if (setup == first_rows_[0].size()) {
        setup_ops_.push_back(parsed().op);
        setup_rules_.push_back(parsed().rule_code());
        first_rows_[0].push_back(size());
    }
    scratch_.assign(operands).append("|").append(as_run_shapes).append("|") += setup_rules_[setup];
    const uint32_t operand_list = texts_[1].number_of(scratch_);
    if (operand_list == first_rows_[1].size()) {
        operand_costs_.push_back(cost_of(parsed()));
        first_rows_[1].push_back(size());
    }
    if (!same_setup) run_starts_.push_back(size());
    rows_.push_back({setup, operand_list});
}

std::string CaseTable::id(Row row) const {
    const std::string& setup = texts_[0][rows_[row][0]];
    return std::string(field(setup, 0)).append(field(texts_[1][rows_[row][1]], 0)).append(field(setup, 1));
}

std::string_view CaseTable::as_run_shapes(Row row) const {
    return field(texts_[1][rows_[row][1]], 1);
}

Case CaseTable::case_at(Row row) const {
    return parse_case_as_run(id(row), as_run_shapes(row));
}

void CaseTable::fill_columns(size_t half, std::vector<Column>& columns) const {
    std::vector<std::map<Value, uint16_t>> first_codes(columns.size());
    for (Column& column : columns) {
        if (column.half == half) column.codes.reserve(first_rows_[half].size());
    }
    for (const Row row : first_rows_[half]) {
        const Case item = case_at(row);
        const Facts facts(item);
        for (size_t i = 0; i < columns.size(); ++i) {
            if (columns[i].half != half) continue;
            if (first_codes[i].size() == UINT16_MAX)
                throw InputError("past the limit of 65,535 values of " + columns[i].property->name);
            const auto code = static_cast<uint16_t>(first_codes[i].size());
            columns[i].codes.push_back(first_codes[i].try_emplace(columns[i].property->of(facts), code).first->second);
        }
    }
    for (size_t i = 0; i < columns.size(); ++i) {
        if (columns[i].half == half) sort_values(columns[i], first_codes[i]);
    }
}

const std::vector<Column>& CaseTable::columns() const {
    if (!columns_.empty()) return columns_;
    std::vector<PropertyPointer> properties = vocabulary();
    std::set<std::string> foreign_keys;
    for (const Row row : first_rows_[0]) {
        for (const auto& [name, value] : case_at(row).keys) {
            if (find_named(key_table(), name) == nullptr) foreign_keys.insert(name);
        }
    }
    for (const std::string& key : foreign_keys) properties.push_back(foreign_key_property(key));
    std::vector<Column> columns;
    columns.reserve(properties.size());
    for (const PropertyPointer& property : properties)
        columns.push_back({property, {}, {}, property->half == Half::setup ? 0U : 1U});
    fill_columns(0, columns);
    fill_columns(1, columns);
    return columns_ = std::move(columns);
}

size_t CaseTable::column_of(const Property& property) const {
    const auto& all = columns();
    return std::ranges::find_if(all, [&](const Column& each) { return each.property->name == property.name; }) -
           all.begin();
}

std::array<std::vector<uint32_t>, 2> CaseTable::missed_conditions(const Conjunction& conditions) const {
    std::array<std::vector<uint32_t>, 2> missed{std::vector<uint32_t>(texts_[0].size()),
                                                std::vector<uint32_t>(texts_[1].size())};
    for (size_t i = 0; i < conditions.size(); ++i) {
        const Column& column = columns()[column_of(*conditions[i].property)];
        std::vector<uint32_t> by_code;
        by_code.reserve(column.values.size());
        for (const Value& value : column.values) by_code.push_back(conditions[i].accepts(value) ? 0 : 1U << i);
        std::vector<uint32_t>& sets = missed[column.half];
        for (size_t entry = 0; entry < sets.size(); ++entry) sets[entry] |= by_code[column.codes[entry]];
    }
    return missed;
}

Rows CaseTable::select(const Rule& rule) const {
    Rows rows;
    if (rule.either_order || rule.any_run) {
        for (Row row = 0; row < size(); ++row) {
            if (rule.matches(case_at(row), id(row))) rows.push_back(row);
        }
        return rows;
    }
    for (const Conjunction& conditions : rule.alternatives) {
        Conjunction scanned;
        for (const Condition& condition : conditions) {
            if (scanned.size() < 32 && column_of(*condition.property) < columns().size()) scanned.push_back(condition);
        }
        const Rule whole{{conditions}};
        scan(scanned, false, [&](Row row, uint32_t /*missed*/) {
            if (scanned.size() == conditions.size() || whole.matches(case_at(row), id(row))) rows.push_back(row);
        });
    }
    if (rule.alternatives.size() > 1) {
        std::ranges::sort(rows);
        rows.erase(std::unique(rows.begin(), rows.end()), rows.end());
    }
    return rows;
}

Row CaseTable::simplest(const Rows& rows) const {
    const auto cost = [&](Row row) {
        const std::string& setup = texts_[0][rows_[row][0]];
        const bool usual_type = field(setup, 0).ends_with("/f32");
        return operand_costs_[rows_[row][1]] + static_cast<float>(field(setup, 1).size()) + (usual_type ? 0.0F : 4.0F);
    };
    Row best = rows.front();
    float least = cost(best);
    for (const Row row : rows) {
        if (operand_costs_[rows_[row][1]] >= least || cost(row) >= least) continue;
        best = row;
        least = cost(row);
    }
    return best;
}

}  // namespace bcast
