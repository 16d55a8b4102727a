#pragma once

#include "generators/model/model_cases.hpp"
#include "reports/scan_report.hpp"

namespace bcast {

/// What was seen of one node, at one set of extents.
struct NodeEvidence {
    std::optional<Outcome> in_place;
    const Outcome* of_case;  ///< Null if it has no case.
    bool runs_in_model;      ///< The whole model ran, and the node is in no body that it may have passed by.
    bool may_fall_back;
};

/// True if the evidence overruled the node's case.
bool add_evidence(NodeVerdict& verdict, const ModelNode& node, const NodeEvidence& evidence);

/// Whether a case's failure stands although its node was seen to be right. Only a wrong index can hide behind the
/// model's values, and only a case shows where a node ran.
bool outweighs_place(const Outcome& outcome);

}  // namespace bcast
