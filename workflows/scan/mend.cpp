#include "workflows/scan/mend.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "generators/model/rewrites.hpp"
#include "semantics/case_id.hpp"
#include "support/error.hpp"
#include "workflows/scan/node_evidence.hpp"
#include "workflows/scan/node_judge.hpp"

namespace bcast {
namespace {

/// A node that the engine refuses can hide the failures after it.
constexpr int most_rounds = 8;
constexpr int timed_runs = 3;

Path weights_beside(const Path& model, const Path& relative) {
    return absolute(model).parent_path() / relative;
}

bool is_same_file(const Path& one, const Path& other) {
    std::error_code absent;
    return equivalent(one, other, absent);
}

bool has_same_bytes(const Path& one, const Path& other) {
    return is_same_file(one, other) || (file_size(one) == file_size(other) && read_bytes(one) == read_bytes(other));
}

void write_with_weights(const ModelFile& source, std::string_view bytes, const Path& file) {
    for (const Path& relative : source.weight_files()) {
        const Path copy = weights_beside(file, relative);
        if (exists(copy)) continue;
        AtomicFile weights(copy);
        read_in_pieces(weights_beside(source.path(), relative), [&](std::string_view piece) { weights.write(piece); });
        weights.commit();
    }
    write_file(file, bytes);
}

class Mender {
public:
    Mender(const ModelToScan& model, const Target& target, const ScanOptions& options)
        : model_(model),
          runner_(target, options.run),
          judge_(target, options.run.worker, false),
          flat_(with_own_declarations(model)) {
        // No rewrite may rely on an extent that is only symbolic, whatever --dim has set it to.
        for (const auto& graph : model.graphs) extents_.push_back(graph->extents);
        for (const int64_t factor : {2, 3}) {
            Extents other = model.graphs.back()->extents;
            for (auto& [name, extent] : other) extent = std::max<int64_t>(extent, 1) * factor;
            if (!other.empty()) others_.push_back(other);
        }
    }

    /// `output` names the node. Empty if no rewrite works.
    std::string mend_node(const std::string& output) {
        const Graphs graphs = graphs_of(flat_, extents_);
        const Graphs more = graphs_of(flat_, others_);
        std::vector<const ModelGraph*> all;
        for (const Graphs* list : {&graphs, &more}) {
            for (const auto& graph : *list) all.push_back(graph.get());
        }
        const auto& sites = graphs.front()->sites;
        const auto site = std::ranges::find_if(sites, [&](const Site& each) { return each.node.output(0) == output; });
        if (site == sites.end()) return "";
        for (const Rewrite& rewrite : rewrites_of(all, site->listed)) {
            if (!tried_.insert(output + "\n" + rewrite.words).second) continue;
            onnx::ModelProto changed = flat_;
            apply(rewrite, output, changed);
            const Graphs candidates = graphs_of(changed, extents_);
            if (!std::ranges::all_of(candidates, [&](const auto& graph) { return works(*graph, *site, rewrite); }))
                continue;
            flat_ = std::move(changed);
            return rewrite.words;
        }
        return "";
    }

    std::string bytes() const { return model_.file.bytes_of(flat_, true); }

    /// The fastest of a few, with loading. Nothing if the model does not run.
    std::optional<Seconds> time_of(const ModelToScan& model) {
        Seconds fastest = Seconds::max();
        for (int run = 0; run < timed_runs; ++run) {
            const Ran ran = runner_.whole(*model.graphs.back(), model.inputs);
            if (!ran.gave_outputs()) return std::nullopt;
            fastest = std::min(fastest, ran.time);
        }
        return fastest;
    }

private:
    static onnx::ModelProto with_own_declarations(const ModelToScan& model) {
        onnx::ModelProto flat = model.flat;
        *flat.mutable_graph()->mutable_input() = model.file.outline().graph().input();
        return flat;
    }

    Graphs graphs_of(onnx::ModelProto flat, const std::vector<Extents>& sets) const {
        *flat.mutable_graph()->mutable_input() = model_.flat.graph().input();
        Graphs graphs;
        for (const Extents& extents : sets) graphs.push_back(std::make_unique<ModelGraph>(model_.file, flat, extents));
        return graphs;
    }

    /// The new nodes together are held to the old node's reference, and each to its own case.
    bool works(const ModelGraph& graph, const Site& old, const Rewrite& rewrite) {
        for (const Site& site : graph.sites) {
            const auto is_it = [&](const onnx::NodeProto& node) { return node.output(0) == site.node.output(0); };
            const std::string& id = graph.nodes[site.listed].id;
            if (id.empty() || std::ranges::none_of(rewrite.nodes, is_it)) continue;
            if (!cases_.contains(id)) cases_[id] = judge_.judge(parse_case(id));
            if (cases_[id].status != Status::pass && outweighs_place(cases_[id])) return false;
        }
        const std::optional<Outcome> outcome = NodeJudge(runner_, graph, model_.inputs, false).judge(old);
        return outcome && outcome->status == Status::pass;
    }

    const ModelToScan& model_;
    ModelRunner runner_;
    BatchJudge judge_;
    onnx::ModelProto flat_;
    std::vector<Extents> extents_;
    std::vector<Extents> others_;
    std::map<std::string, Outcome> cases_;
    Names tried_;
};

std::string cost_text(const std::optional<Seconds>& before, const Seconds& after) {
    const auto milliseconds = [](Seconds time) { return fmt::format("{:.1f} ms", 1000 * time.count()); };
    return fmt::format("Loading it and running it once takes {}{}.", milliseconds(after),
                       before ? ", and took " + milliseconds(*before) : "; the original does not run");
}

}  // namespace

void require_room_for_mended(const ModelToScan& model, const Path& file) {
    if (is_same_file(file, model.file.path()))
        throw InputError("--fix never replaces the model itself; name another file");
    if (is_directory(file)) throw InputError(fmt::format("--fix takes a file, and {} is a folder", file.string()));
    for (const Path& relative : model.file.weight_files()) {
        const Path own = weights_beside(model.file.path(), relative);
        const Path copy = weights_beside(file, relative);
        if (is_same_file(file, own) || copy.lexically_normal() == absolute(file).lexically_normal())
            throw InputError(fmt::format("--fix would replace the weights in {}; name another file", file.string()));
        if (exists(copy) && !has_same_bytes(own, copy))
            throw InputError(
                fmt::format("the mended model needs its weights in {}, which holds others", copy.string()));
    }
}

Mended mend(const ModelToScan& model, const ScannedModel& scanned, const Target& target, const ScanOptions& options,
            const Path& file) {
    if (!scanned.targets.front().unavailable.empty()) return {"", ExitStatus::cannot_run};
    Mender mender(model, target, options);
    const ScratchFolder scratch;
    const Path draft = scratch.path() / "model" / "mended.onnx";
    ScanOptions quiet{options.run,     options.expected,     scratch.path() / "results",
                      options.command, options.installation, false};
    std::vector<Mending> mendings;
    std::unique_ptr<ModelToScan> current;
    ScannedModel latest = scanned;
    for (int round = 0; round < most_rounds && exit_status(latest.targets.front()) == ExitStatus::not_as_expected;
         ++round) {
        const ModelGraph& graph = *(current ? *current : model).graphs.front();
        // An engine may lack functions, or need its nodes in order.
        bool has_changed = round == 0 && model.is_rearranged;
        for (const Site& site : graph.sites) {
            if (!is_failure(latest.targets.front().nodes[site.listed].outcome.status)) continue;
            const std::string how = mender.mend_node(site.node.output(0));
            if (!how.empty()) mendings.push_back({latest.nodes[site.listed], how});
            has_changed = has_changed || !how.empty();
        }
        if (!has_changed) break;
        write_with_weights(model.file, mender.bytes(), draft);
        current = std::make_unique<ModelToScan>(draft, model.extents, model.input_files);
        latest = scan(*current, {target}, quiet);
    }
    const ScannedTarget& verdict = latest.targets.front();
    bool works = !has_parting(latest) && (!verdict.whole || !is_failure(verdict.whole->outcome.status));
    for (size_t i = 0; i < verdict.nodes.size(); ++i) {
        if (is_failure(verdict.nodes[i].outcome.status)) mendings.push_back({latest.nodes[i], ""}), works = false;
    }
    std::string report = mending_report(mendings) + (mendings.empty() ? "" : "\n");
    if (!works)
        return {report + (current ? "What is left:\n\n" + summary_text(latest) + "\n" : "") +
                    "The model still does not work, so no file was written.\n",
                ExitStatus::not_as_expected};
    write_with_weights(model.file, read_bytes(current ? draft : model.file.path()), file);
    if (!current)
        return {report + fmt::format("No node fails, so {} is a copy.\n", file.string()), exit_status(verdict)};
    if (model.is_rearranged) report += "It has its nodes in order, and no functions. ";
    const auto after = mender.time_of(*current);
    return {report + fmt::format("Wrote {}. {}\n", file.string(),
                                 after ? cost_text(mender.time_of(model), *after) : "It could not be run as a whole."),
            exit_status(verdict)};
}

}  // namespace bcast
