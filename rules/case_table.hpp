#pragma once

#include <vector>

#include "rules/rule.hpp"
#include "support/interner.hpp"

namespace bcast {

using Row = uint32_t;
using Rows = std::vector<Row>;

/// One property of every setup, or of every operand list, in a table.
struct Column {
    PropertyPointer property;
    std::vector<Value> values;    ///< Distinct and ascending.
    std::vector<uint16_t> codes;  ///< Positions in `values`.
    size_t half;                  ///< Which entry of a row's `Halves` indexes `codes`.
};

/// Millions of cases at 8 bytes each, for matching and mining rules.
class CaseTable {
public:
    /// The numbers of a case's setup and of its operand list.
    using Halves = std::array<uint32_t, 2>;

    /// Throws InputError for an id that is not in the form that bcast writes.
    void add(std::string_view id, std::string_view as_run_shapes = {});

    Row size() const { return static_cast<Row>(rows_.size()); }
    const Halves& halves(Row row) const { return rows_[row]; }
    std::string id(Row row) const;
    std::string_view as_run_shapes(Row row) const;
    /// With the shapes that the engine was given.
    Case case_at(Row row) const;
    const Op& op(Row row) const { return *setup_ops_[rows_[row][0]]; }

    /// Worked out on first use, after which no case may be added.
    const std::vector<Column>& columns() const;
    uint16_t code(const Column& column, Row row) const { return column.codes[rows_[row][column.half]]; }
    size_t column_of(const Property& property) const;

    Rows select(const Rule& rule) const;

    /// Calls `visit(row, missed)` for the rows that miss no condition, or with `near` at most one. `missed` is a set
    /// of positions in `conditions`, which are at most 32 and do not test the id.
    template <class Visitor>
    void scan(const Conjunction& conditions, bool near, Visitor visit) const {
        const auto missed = missed_conditions(conditions);
        const auto too_many = [near](uint32_t set) { return (near ? set & (set - 1) : set) != 0; };
        for (size_t run = 0; run < run_starts_.size(); ++run) {
            const uint32_t by_setup = missed[0][rows_[run_starts_[run]][0]];
            if (too_many(by_setup)) continue;
            const Row end = run + 1 < run_starts_.size() ? run_starts_[run + 1] : size();
            for (Row row = run_starts_[run]; row < end; ++row) {
                const uint32_t set = by_setup | missed[1][rows_[row][1]];
                if (!too_many(set)) visit(row, set);
            }
        }
    }

    /// The row of `rows` that a reader would most like as an example.
    Row simplest(const Rows& rows) const;

private:
    std::array<std::vector<uint32_t>, 2> missed_conditions(const Conjunction& conditions) const;
    void fill_columns(size_t half, std::vector<Column>& columns) const;

    std::array<Interner, 2> texts_;
    std::array<Rows, 2> first_rows_;
    std::vector<const Op*> setup_ops_;
    std::vector<char> setup_rules_;
    std::vector<float> operand_costs_;
    std::vector<Halves> rows_;
    Rows run_starts_;  ///< Where the setup changes, so that a scan can skip a whole run.
    std::string scratch_;
    mutable std::vector<Column> columns_;
};

}  // namespace bcast
