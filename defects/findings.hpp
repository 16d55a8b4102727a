#pragma once

#include "rules/cover.hpp"
#include "store/result_table.hpp"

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
using KernelUses = std::vector<std::pair<std::string, std::vector<Covering>>>;
KernelUses kernels_in(const ResultTable& results);

}  // namespace bcast
