#pragma once

#include "rules/cover.hpp"
#include "rules/result_table.hpp"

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

enum class Trend : uint8_t { broken, changed, fixed, moved };

/// Cases that went from one status to another, or with `Trend::moved` from one kernel to another.
struct Change {
    Trend trend;
    std::string before;
    std::string after;
    bool worse;
    std::vector<Covering> rules;  ///< Their rows are those of the newer results.
    size_t count = 0;
};

struct Difference {
    std::vector<Change> changes;
    uint64_t compared = 0;
    uint64_t only_old = 0;
    uint64_t only_new = 0;

    bool is_worse() const;
};

Difference difference(const ResultTable& older, const ResultTable& newer);

}  // namespace bcast
