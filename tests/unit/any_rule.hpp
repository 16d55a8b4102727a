#pragma once

#include "rules/case_table.hpp"
#include "support/hash.hpp"
#include "tests/unit/helpers.hpp"

namespace bcast::test {

inline const CaseTable& mixed_table() {
    static const CaseTable table = [] {
        CaseTable made;
        for (const SelectedCase& each : standard_cases()) {
            if (hash_text(each.id) % 12 == 0) made.add(each.id);
        }
        return made;
    }();
    return table;
}

/// One to three conditions that some case meets.
inline Rule any_rule() {
    const CaseTable& table = mixed_table();
    const auto row = static_cast<Row>(any_below(table.size()));
    Conjunction conditions;
    for (const size_t length = 1 + any_below(3); conditions.size() < length;) {
        const Column& column = any_of(table.columns());
        const Value& value = column.values[table.code(column, row)];
        if (std::holds_alternative<std::monostate>(value) || column.values.size() < 2) continue;
        const std::array relations{Relation::one_of, Relation::at_least, Relation::at_most};
        conditions.push_back({column.property,
                              column.property->kind == PropertyKind::number ? any_of(relations) : Relation::one_of,
                              {value}});
    }
    return {{conditions}};
}

}  // namespace bcast::test
