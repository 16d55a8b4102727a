#include "workflows/scan/scan.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "generators/model/functions.hpp"
#include "generators/model/node_order.hpp"
#include "support/error.hpp"
#include "support/text.hpp"
#include "workflows/scan/node_cases.hpp"
#include "workflows/scan/node_evidence.hpp"
#include "workflows/scan/search.hpp"
#include "workflows/scan/seen_shapes.hpp"
#include "workflows/scan/visit.hpp"

namespace bcast {
namespace {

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
        if (visit.failure) visit.failure->has_seeded_integers = std::ranges::any_of(graph->inputs, is_guessed);
        if (!scanned.whole) scanned.whole = visit.failure;
        for (size_t i = 0; i < graph->nodes.size(); ++i) {
            const ModelNode& node = graph->nodes[i];
            const NodeEvidence evidence{.in_place = visit.in_place[i],
                                        .of_case = cases.outcome_of(node.id),
                                        .runs_in_model = visit.whole.gave_outputs() && node.is_in_main_graph,
                                        .may_fall_back = !target.name.device.starts_with("cpu") && !node.is_folded};
            if (add_evidence(scanned.nodes[i], node, evidence)) overruled.insert(node.id);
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

bool has_parting(const ScannedModel& model) {
    return std::ranges::any_of(model.partings, [](const Parting& each) { return !each.may_be_rounding; });
}

ExitStatus exit_status(const ScannedTarget& target) {
    const auto any = [&](auto test) { return std::ranges::any_of(target.nodes, test); };
    const auto is_amiss = [](const NodeVerdict& node) {
        return is_failure(node.outcome.status) || (!node.unchecked.empty() && !node.lacked_memory);
    };
    const Status whole = target.whole ? target.whole->outcome.status : Status::pass;
    if (any(is_amiss) || is_failure(whole)) return ExitStatus::not_as_expected;
    const bool lacks_something =
        whole == Status::skipped || any([](const NodeVerdict& node) { return !node.unchecked.empty(); });
    return !target.unavailable.empty() || lacks_something ? ExitStatus::cannot_run : ExitStatus::as_expected;
}

}  // namespace bcast
