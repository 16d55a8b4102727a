#pragma once

#include "rules/case_table.hpp"

namespace bcast {

/// Finds the row of a case by its id. The index is made on first need, after which no case may be added.
class RowIndex {
public:
    explicit RowIndex(const CaseTable& cases) : cases_(cases) {}
    std::optional<Row> find(std::string_view id) const;
    /// Tries one row first. Runs of the same suites have the same order, and then need no index.
    std::optional<Row> find(std::string_view id, Row likely) const;

private:
    const CaseTable& cases_;
    mutable std::vector<std::pair<uint32_t, Row>> rows_by_hash_;
};

}  // namespace bcast
