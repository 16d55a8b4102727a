#pragma once

#include "rules/cover.hpp"
#include "rules/result_table.hpp"

namespace bcast {

/// Failures of one status and message, with the rules that cover exactly them.
struct Finding {
    Status status;
    std::string message;
    std::vector<Covering> rules;

    size_t count() const;
};

/// Silent wrong answers first; within a status, the largest first.
std::vector<Finding> findings_in(const ResultTable& results);

/// Which kernel served which cases, among those for which the engine named one.
std::vector<std::pair<std::string, std::vector<Covering>>> kernels_in(const ResultTable& results);

/// Numbers the distinct labels from 1. Past the numbers that there are, labels share the last.
class GroupNumbers {
public:
    uint16_t number_of(std::string_view label) {
        return static_cast<uint16_t>(std::min<uint32_t>(labels_.number_of(label) + 1, any_group - 1));
    }
    const std::string& label(uint16_t group) const { return labels_[group - 1]; }

private:
    Interner labels_;
};

}  // namespace bcast
