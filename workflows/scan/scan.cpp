#include "workflows/scan/scan.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "generators/model/functions.hpp"
#include "generators/model/node_order.hpp"
#include "semantics/cause.hpp"
#include "support/error.hpp"
#include "support/text.hpp"
#include "workflows/scan/node_cases.hpp"
#include "workflows/scan/node_judge.hpp"
#include "workflows/scan/search.hpp"
#include "workflows/scan/seen_shapes.hpp"

namespace bcast {
namespace {

constexpr std::string_view too_little_memory = "too little memory";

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

bool any_differ(const Values& some, const Values& others, const ModelGraph& graph, const Reading& reading) {
    return std::any_of(some.begin(), some.end(), [&](const auto& each) {
        return others.contains(each.first) && differ(each.second, others.at(each.first), graph, reading);
    });
}

/// One target at one set of extents.
class Visit {
public:
    Visit(ModelRunner& runner, const ModelGraph& graph, const Values& inputs, Ran of_whole)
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
        if (std::none_of(graph.sites.begin(), graph.sites.end(), gives_it)) judge.stop_at(lost);
        for (const Site& site : graph.sites) {
            std::optional<Outcome>& outcome = in_place[site.listed] = judge.judge(site);
            if (gives_it(site) && (!outcome || !is_failure(outcome->status)))
                outcome = culprits_outcome_, judge.stop_at(site.result);
        }
        const auto fails = [](const std::optional<Outcome>& each) { return each && is_failure(each->status); };
        if (!failure && !judge.exposing_misled() && std::none_of(in_place.begin(), in_place.end(), fails) &&
            any_differ(exposed, whole.outputs, graph, reading_))
            find_bad_fusion();
    }

    Ran whole;
    std::optional<WholeFailure> failure;
    std::vector<std::optional<Outcome>> in_place;  ///< For each broadcasting node.

private:
    int find_culprit() {
        const int culprit = first_bad_node(graph_, [&](const std::string& tensor) {
            const Outcome outcome = judged(runner_.part(graph_, {tensor}, {}, inputs_), graph_, reading_);
            // Where the whole runs, a refusal is the cut's doing.
            const bool is_bad =
                whole.gave_outputs() ? outcome.status == Status::wrong_shape : is_failure(outcome.status);
            if (is_bad) culprits_outcome_ = outcome;
            return is_bad;
        });
        failure->first_at = name_at(graph_, culprit);
        return culprit;
    }

    /// Every node is right, and yet the result changes when their outputs are read, which keeps them from being fused.
    void find_bad_fusion() {
        const int culprit = first_bad_node(graph_, [&](const std::string& tensor) {
            const std::vector<int> before = ancestors(graph_, {tensor}, {});
            Names wanted{tensor};
            for (const Site& site : graph_.sites) {
                if (graph_.is_real(site.result) &&
                    std::binary_search(before.begin(), before.end(), graph_.producer(site.result)))
                    wanted.insert(site.result);
            }
            return any_differ(runner_.part(graph_, {tensor}, {}, inputs_).outputs,
                              runner_.part(graph_, {wanted.begin(), wanted.end()}, {}, inputs_).outputs, graph_,
                              reading_);
        });
        if (culprit < 0 || is_unsteady(graph_.model.graph().node(culprit))) return;
        const Outcome outcome{Status::wrong_value,
                              "the result changes when it is kept from being fused with what follows"};
        failure = {{Status::wrong_value, "its result changes when its inner tensors are read too"},
                   name_at(graph_, culprit),
                   extents_text(graph_.extents)};
        for (const Site& site : graph_.sites) {
            if (std::count(graph_.reads(culprit).begin(), graph_.reads(culprit).end(), site.result) == 0) continue;
            in_place[site.listed] = outcome;
            failure->first_at = name_at(graph_, site.position);
        }
    }

    ModelRunner& runner_;
    const ModelGraph& graph_;
    const Values& inputs_;
    Reading reading_;
    Outcome culprits_outcome_;
};

/// Adds what one set of extents showed. True if that overruled the node's case.
bool add_evidence(NodeVerdict& verdict, const ModelNode& node, const std::optional<Outcome>& in_place,
                  const Outcome* of_case, const Visit& visit, bool is_in_main_graph) {
    const bool case_ran = of_case != nullptr && !is_left_out(of_case->status);
    const bool runs_in_model = is_in_main_graph && visit.whole.gave_outputs();
    const bool is_refused_alone =
        case_ran && (of_case->status == Status::runtime_error || of_case->status == Status::unsupported);
    // The type of an inner tensor is the engine's own business.
    const bool case_counts = case_ran && of_case->status != Status::wrong_type &&
                             (in_place ? outweighs_place(*of_case) : !(runs_in_model && is_refused_alone));
    const bool place_fails = in_place && is_failure(in_place->status);
    const Outcome outcome = place_fails ? *in_place : case_counts ? *of_case : Outcome();
    if (std::pair(!place_fails, outcome.status) < std::pair(!verdict.is_in_place, verdict.outcome.status)) {
        verdict.outcome = outcome;
        verdict.is_in_place = place_fails;
        verdict.case_id = place_fails ? node.closer_id : node.id;
    }
    if (in_place) return case_ran && is_failure(of_case->status) && !case_counts && !place_fails;
    if (node.stretches_nothing) return false;
    if (case_ran && !(runs_in_model && is_refused_alone)) {
        verdict.by_case_alone = true;
    } else {
        verdict.unchecked =
            of_case == nullptr
                ? (node.id.empty() ? node.why_no_case : "the engine gives nothing where the model is cut at it")
            : of_case->status == Status::skipped
                ? std::string(too_little_memory)
                : "the engine takes it only within the whole model: " + of_case->detail;
    }
    return false;
}

/// An engine is right to refuse such a model.
void require_compatible_shapes(const ModelGraph& graph) {
    for (const Site& site : graph.sites) {
        const ModelNode& node = graph.nodes[site.listed];
        if (!node.is_incompatible) continue;
        throw InputError(fmt::format(
            "the model is invalid at {} {}, since {}{}", one_line(node.op, 40), one_line(node.name, 200),
            node.why_no_case,
            graph.extents.empty() ? ""
                                  : " with " + one_line(extents_text(graph.extents), 200) + "; set others with --dim"));
    }
}

struct TargetScan {
    ScannedTarget scanned;
    std::unique_ptr<ModelRunner> runner = {};
    std::vector<Values> outputs = {};  ///< Of the whole model, at each set of extents.
};

TargetScan scan_target(const ModelToScan& model, const Target& target, const ScanOptions& options) {
    TargetScan result{{target.name.text()}};
    ScannedTarget& scanned = result.scanned;
    try {
        result.runner = std::make_unique<ModelRunner>(target, options.run);
    } catch (const Unavailable& error) {
        scanned.unavailable = error.what();
        return result;
    }
    const NodeCases cases(model.case_ids(), target, options);
    scanned.nodes.resize(model.graphs.front()->nodes.size());
    scanned.cases = cases.size();
    Names overruled;
    for (const auto& inferred : model.graphs) {
        Ran whole = result.runner->whole(*inferred, model.inputs);
        if (is_failure(whole.outcome.status)) require_compatible_shapes(*inferred);
        const auto seen = whole.gave_outputs() ? with_seen_shapes(*inferred, *result.runner, model.inputs) : nullptr;
        const ModelGraph* graph = seen ? seen.get() : inferred.get();
        Visit visit(*result.runner, *graph, model.inputs, std::move(whole));
        const auto is_guessed = [&](const std::string& name) {
            const TypeInfo* type = find_onnx_type(graph->known(name).type);
            return type != nullptr && !is_float(type->type) && !model.inputs.contains(name);
        };
        if (visit.failure)
            visit.failure->has_seeded_integers = std::any_of(graph->inputs.begin(), graph->inputs.end(), is_guessed);
        if (!scanned.whole) scanned.whole = visit.failure;
        std::vector<bool> is_in_main_graph(graph->nodes.size());
        for (const Site& site : graph->sites) is_in_main_graph[site.listed] = true;
        for (size_t i = 0; i < graph->nodes.size(); ++i) {
            const ModelNode& node = graph->nodes[i];
            if (add_evidence(scanned.nodes[i], node, visit.in_place[i], cases.outcome_of(node.id), visit,
                             is_in_main_graph[i]))
                overruled.insert(node.id);
        }
        result.outputs.push_back(std::move(visit.whole.outputs));
    }
    scanned.overruled = overruled.size();
    if (options.names_defects) cases.name_defects(scanned.nodes);
    return result;
}

std::optional<Parting> parting_of(const ModelToScan& model, TargetScan& one, TargetScan& other) {
    for (size_t i = 0; one.runner && other.runner && i < model.graphs.size(); ++i) {
        const ModelGraph& graph = *model.graphs[i];
        Reading reading = one.runner->reading_for(graph);
        const Reading second = other.runner->reading_for(graph);
        if (info(second.precision).digits < info(reading.precision).digits) reading.precision = second.precision;
        reading.limits.at_least_2d = reading.limits.at_least_2d || second.limits.at_least_2d;
        if (!any_differ(one.outputs[i], other.outputs[i], graph, reading)) continue;
        const int first = first_bad_node(graph, [&](const std::string& tensor) {
            return any_differ(one.runner->part(graph, {tensor}, {}, model.inputs).outputs,
                              other.runner->part(graph, {tensor}, {}, model.inputs).outputs, graph, reading);
        });
        return Parting{one.scanned.name, other.scanned.name, name_at(graph, first),
                       first >= 0 && is_unsteady(graph.model.graph().node(first))};
    }
    return std::nullopt;
}

/// A fault that is not one of broadcasting shows only beside another engine.
void add_second_opinion(const ModelToScan& model, const Target& target, TargetScan& own, const ScanOptions& options,
                        ScannedModel& scanned) {
    const auto is_arbiter = [](const Target& each) {
        return each.name.engine == "onnxruntime" && each.name.device == "cpu";
    };
    if (is_arbiter(target) || exit_status(own.scanned) != ExitStatus::as_expected) return;
    const std::vector<Target> all = options.installation.targets();
    const auto arbiter = std::find_if(all.rbegin(), all.rend(), is_arbiter);
    if (arbiter == all.rend()) return;
    TargetScan other{{arbiter->name.text()}, std::make_unique<ModelRunner>(*arbiter, options.run)};
    for (const auto& graph : model.graphs) other.outputs.push_back(other.runner->whole(*graph, model.inputs).outputs);
    if (const auto parting = parting_of(model, own, other)) {
        scanned.partings.push_back(*parting);
    } else if (!other.outputs.back().empty()) {
        scanned.agrees_with = other.scanned.name;
    }
}

}  // namespace

ModelToScan::ModelToScan(const Path& path, Extents given, const std::map<std::string, Path>& files)
    : extents(given),
      input_files(files),
      file(path),
      flat(with_functions_inlined(file.outline())),
      inputs(read_inputs(flat.graph(), input_files, given)) {
    is_rearranged = sort_nodes(*flat.mutable_graph()) || !file.outline().functions().empty();
    // An input that declares no shape has the one that it is given.
    for (onnx::ValueInfoProto& input : *flat.mutable_graph()->mutable_input()) {
        if (!inputs.contains(input.name()) || input.type().tensor_type().has_shape()) continue;
        auto& shape = *input.mutable_type()->mutable_tensor_type()->mutable_shape();
        for (const int64_t extent : inputs.at(input.name()).shape) shape.add_dim()->set_dim_value(extent);
    }
    graphs = graphs_to_try(file, flat, given, notes);
    if (graphs.front()->nodes.empty())
        throw InputError(fmt::format(
            "{} has no elementwise node or other that broadcasts, so there is nothing to check", path.string()));
}

std::vector<std::string> ModelToScan::case_ids() const {
    Names seen{""};
    std::vector<std::string> ids;
    for (size_t i = 0; i < graphs.front()->nodes.size(); ++i) {
        for (const auto& graph : graphs) {
            if (seen.insert(graph->nodes[i].id).second) ids.push_back(graph->nodes[i].id);
        }
    }
    return ids;
}

ScannedModel scan(const ModelToScan& model, const std::vector<Target>& targets, const ScanOptions& options) {
    ScannedModel scanned{model.file.path().filename().string(), {}, model.notes};
    for (const ModelNode& node : model.graphs.front()->nodes) scanned.nodes.push_back({node.op, node.name});
    std::optional<TargetScan> first;
    for (const Target& target : targets) {
        TargetScan each = scan_target(model, target, options);
        scanned.targets.push_back(each.scanned);
        if (const auto parting = first ? parting_of(model, *first, each) : std::nullopt)
            scanned.partings.push_back(*parting);
        if (!first && !each.outputs.empty() && !each.outputs.back().empty()) first = std::move(each);
    }
    if (first && targets.size() == 1) add_second_opinion(model, targets.front(), *first, options, scanned);
    return scanned;
}

bool outweighs_place(const Outcome& outcome) {
    return (outcome.status == Status::wrong_value && kind_of_cause(outcome.cause) != CauseKind::precision) ||
           outcome.status == Status::unstable || is_right(outcome.status);
}

bool has_parting(const ScannedModel& model) {
    return std::any_of(model.partings.begin(), model.partings.end(),
                       [](const Parting& each) { return !each.may_be_rounding; });
}

ExitStatus exit_status(const ScannedTarget& target) {
    const auto any = [&](auto test) { return std::any_of(target.nodes.begin(), target.nodes.end(), test); };
    const auto is_amiss = [](const NodeVerdict& node) {
        return is_failure(node.outcome.status) || (!node.unchecked.empty() && node.unchecked != too_little_memory);
    };
    const Status whole = target.whole ? target.whole->outcome.status : Status::pass;
    if (any(is_amiss) || is_failure(whole)) return ExitStatus::not_as_expected;
    const bool lacks_something =
        whole == Status::skipped || any([](const NodeVerdict& node) { return !node.unchecked.empty(); });
    return !target.unavailable.empty() || lacks_something ? ExitStatus::cannot_run : ExitStatus::as_expected;
}

}  // namespace bcast
