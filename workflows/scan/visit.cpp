#include "workflows/scan/visit.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/text.hpp"
#include "workflows/scan/node_judge.hpp"
#include "workflows/scan/search.hpp"

namespace bcast {
namespace {

/// A run's own failure, or that an output is not of the shape that ONNX gives it.
Outcome judged(const Ran& ran, const ModelGraph& graph, const Reading& reading) {
    for (const auto& [name, tensor] : ran.outputs) {
        const auto& shape = graph.known(name).shape;
        if (shape && !has_shape(tensor, *shape, reading.limits))
            return {Status::wrong_shape, fmt::format("{} has shape {}, and should have {}", one_line(name, 80),
                                                     to_text(tensor.shape), to_text(*shape))};
    }
    return ran.outcome;
}

}  // namespace

std::optional<NodeName> name_at(const ModelGraph& graph, int position) {
    if (position < 0) return std::nullopt;
    const onnx::NodeProto& node = graph.model.graph().node(position);
    // A quantised node fails where its result is quantised again.
    for (const Site& site : graph.sites) {
        if (site.result == node.output(0)) return NodeName{site.node.op_type(), label_of(site.node)};
    }
    return NodeName{node.op_type(), label_of(node), broadcasting_of(node).has_value()};
}

std::string extents_text(const Extents& extents) {
    std::vector<std::string> parts;
    for (const auto& [name, extent] : extents) parts.push_back(fmt::format("{}={}", name, extent));
    return join(parts, ", ");
}

bool any_differ(const Values& some, const Values& others, const ModelGraph& graph, const Reading& reading) {
    return std::ranges::any_of(some, [&](const auto& each) {
        return others.contains(each.first) && differ(each.second, others.at(each.first), graph, reading);
    });
}

Visit::Visit(ModelRunner& runner, const ModelGraph& graph, const Values& inputs, Ran of_whole)
    : whole(std::move(of_whole)),
      in_place(graph.nodes.size()),
      runner_(runner),
      graph_(graph),
      inputs_(inputs),
      reading_(runner.reading_for(graph)) {
    if (const Outcome outcome = judged(whole, graph, reading_); outcome.status != Status::pass)
        failure = {outcome, {}, extents_text(graph.extents)};
    if (whole.outcome.status == Status::not_applicable) return;
    NodeJudge judge(runner, graph, inputs, whole.gave_outputs());
    const Values exposed = whole.gave_outputs() ? judge.expose() : Values();
    const int culprit = failure && is_failure(failure->outcome.status) ? find_culprit() : -1;
    const std::string lost = culprit < 0 ? "" : graph.model.graph().node(culprit).output(0);
    const auto gives_it = [&](const Site& site) { return site.result == lost || site.position == culprit; };
    if (std::ranges::none_of(graph.sites, gives_it)) judge.stop_at(lost);
    for (const Site& site : graph.sites) {
        std::optional<Outcome>& outcome = in_place[site.listed] = judge.judge(site);
        if (gives_it(site) && (!outcome || !is_failure(outcome->status)))
            outcome = culprits_outcome_, judge.stop_at(site.result);
    }
    const auto fails = [](const std::optional<Outcome>& each) { return each && is_failure(each->status); };
    if (!failure && !judge.exposing_misled() && std::ranges::none_of(in_place, fails) &&
        any_differ(exposed, whole.outputs, graph, reading_))
        find_bad_fusion();
}

int Visit::find_culprit() {
    const int culprit = first_bad_node(graph_, [&](const std::string& tensor) {
        const Outcome outcome = judged(runner_.part(graph_, {tensor}, {}, inputs_), graph_, reading_);
        // Where the whole runs, a refusal is the cut's doing.
        const bool is_bad = whole.gave_outputs() ? outcome.status == Status::wrong_shape : is_failure(outcome.status);
        if (is_bad) culprits_outcome_ = outcome;
        return is_bad;
    });
    failure->first_at = name_at(graph_, culprit);
    return culprit;
}

void Visit::find_bad_fusion() {
    const int culprit = first_bad_node(graph_, [&](const std::string& tensor) {
        const std::vector<int> before = ancestors(graph_, {tensor}, {});
        Names wanted{tensor};
        for (const Site& site : graph_.sites) {
            if (graph_.is_real(site.result) && std::ranges::binary_search(before, graph_.producer(site.result)))
                wanted.insert(site.result);
        }
        return any_differ(runner_.part(graph_, {tensor}, {}, inputs_).outputs,
                          runner_.part(graph_, {wanted.begin(), wanted.end()}, {}, inputs_).outputs, graph_, reading_);
    });
    if (culprit < 0 || is_unsteady(graph_.model.graph().node(culprit))) return;
    const Outcome outcome{Status::wrong_value, "the result changes when it is kept from being fused with what follows"};
    failure = {{Status::wrong_value, "its result changes when its inner tensors are read too"},
               name_at(graph_, culprit),
               extents_text(graph_.extents)};
    for (const Site& site : graph_.sites) {
        if (!std::ranges::contains(graph_.reads(culprit), site.result)) continue;
        in_place[site.listed] = outcome;
        failure->first_at = name_at(graph_, site.position);
    }
}

}  // namespace bcast
