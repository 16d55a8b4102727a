#pragma once

#include "workflows/scan/scan.hpp"

namespace bcast {

/// The cases that stand for a model's nodes, run on one target.
class NodeCases {
public:
    /// Throws Interrupted.
    NodeCases(const std::vector<std::string>& ids, const Target& target, const ScanOptions& options);

    size_t size() const { return results_.size(); }
    /// Null for an id that it was not given.
    const Outcome* outcome_of(const std::string& id) const;

    /// For each node that fails and whose case does too: the defect, a command that shows it, and who does not have it.
    void name_defects(std::vector<NodeVerdict>& nodes) const;

private:
    const Target& target_;
    const ScanOptions& options_;
    std::map<std::string, Outcome> results_;
};

}  // namespace bcast
