#pragma once

#include "rules/case_table.hpp"
#include "semantics/result.hpp"

namespace bcast {

using StatusCounts = std::array<uint64_t, status_table.size()>;

inline uint64_t count_of(const StatusCounts& counts, Status status) {
    return counts[static_cast<size_t>(status)];
}

/// Results without their details, which stay on disk.
class ResultTable {
public:
    /// What many rows have in common.
    struct Kind {
        Status status;
        std::string message;
        std::string kernel;
        std::string suite;
        std::string cause;  ///< Its key.
        std::string defect;
    };

    void add(const Result& result);

    const CaseTable& cases() const { return cases_; }
    Row size() const { return cases_.size(); }
    const std::vector<Kind>& kinds() const { return kinds_; }
    uint32_t kind_number(Row row) const { return row_kinds_[row]; }
    const Kind& kind(Row row) const { return kinds_[row_kinds_[row]]; }
    Status status(Row row) const { return kind(row).status; }
    const StatusCounts& counts() const { return counts_; }
    /// How many cases really put the engine to the test.
    uint64_t checked() const;

private:
    CaseTable cases_;
    Interner kind_texts_;
    std::vector<Kind> kinds_;
    std::vector<uint32_t> row_kinds_;
    StatusCounts counts_{};
    Result last_;
};

}  // namespace bcast
