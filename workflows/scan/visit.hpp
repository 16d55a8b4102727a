#pragma once

#include "reports/scan_report.hpp"
#include "workflows/scan/model_runner.hpp"

namespace bcast {

/// What one target makes of a model and of its nodes in their place, at one set of extents.
class Visit {
public:
    Visit(ModelRunner& runner, const ModelGraph& graph, const Values& inputs, Ran of_whole);

    Ran whole;
    std::optional<WholeFailure> failure;
    std::vector<std::optional<Outcome>> in_place;  ///< For each broadcasting node.

private:
    int find_culprit();
    /// Every node is right, and yet the result changes when their outputs are read, which keeps them from being fused.
    void find_bad_fusion();

    ModelRunner& runner_;
    const ModelGraph& graph_;
    const Values& inputs_;
    Reading reading_;
    Outcome culprits_outcome_;
};

/// Nothing for a negative position.
std::optional<NodeName> name_at(const ModelGraph& graph, int position);
std::string extents_text(const Extents& extents);
bool any_differ(const Values& some, const Values& others, const ModelGraph& graph, const Reading& reading);

}  // namespace bcast
