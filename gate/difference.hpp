#pragma once

#include "rules/cover.hpp"
#include "rules/row_index.hpp"
#include "store/result_table.hpp"

namespace bcast {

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
    uint64_t only_old = 0;  ///< They ran before, and not now.
    uint64_t only_new = 0;
    uint64_t only_new_failing = 0;  ///< Nothing shows that these failed before.
    uint64_t not_applicable = 0;    ///< On one side or both.

    bool is_worse() const;
    /// Whether something may have got worse unseen.
    bool has_gaps() const { return only_old > 0 || only_new_failing > 0; }
};

Difference difference(const ResultTable& older, const ResultTable& newer);

}  // namespace bcast
