#pragma once

#include "workflows/scan/model_runner.hpp"

namespace bcast {

/// Judges nodes in their place: the model cut after a node is held to the reference, applied to what the model gives
/// when it is cut at the node's operands. A small cut near the node can pass it. Only all that is before it can fail
/// it.
class NodeJudge {
public:
    /// If the whole model runs, a refusal of a part is the cut's doing.
    NodeJudge(ModelRunner& runner, const ModelGraph& graph, Values inputs, bool whole_runs);

    /// Runs the model once with the tensors around every node as outputs. That checks each on its real values, and
    /// gives the cuts theirs. Returns the model's own outputs from that run.
    Values expose();

    /// Later cuts are given this tensor, since the engine cannot compute it.
    void stop_at(const std::string& tensor);

    /// Nodes must come in the graph's order. Nothing if it cannot be told.
    std::optional<Outcome> judge(const Site& site);

    /// Whether the run of `expose` showed a fault that the model itself does not have.
    bool exposing_misled() const { return exposing_misled_; }

private:
    std::optional<Outcome> check(const Site& site, const Names& edges);
    std::optional<Outcome> check_exposed(const Site& site) const;
    std::optional<Tensor> at_hand(const std::string& tensor, const Names& edges) const;
    std::optional<Outcome> verdict(const Site& site);

    ModelRunner& runner_;
    const ModelGraph& graph_;
    Reading reading_;
    Values values_;
    bool whole_runs_;
    bool exposing_misled_ = false;
    int uncut_ = 0;
    Names stops_;
    std::map<uint64_t, Status> settled_;  ///< By the likeness of the cut near the node.
};

}  // namespace bcast
