#include "workflows/scan/node_judge.hpp"

#include <algorithm>

namespace bcast {
namespace {

constexpr int most_uncut = 8;

bool is_pass(const std::optional<Outcome>& outcome) {
    return outcome && outcome->status == Status::pass;
}

}  // namespace

NodeJudge::NodeJudge(ModelRunner& runner, const ModelGraph& graph, Values inputs, bool whole_runs)
    : runner_(runner),
      graph_(graph),
      reading_(runner.reading_for(graph)),
      values_(std::move(inputs)),
      whole_runs_(whole_runs) {
    // Two runs must see the same values.
    for (const onnx::NodeProto& node : graph.model.graph().node()) {
        const std::string& op = node.op_type();
        if (!node.output().empty() && (op.starts_with("Random") || op == "Bernoulli" || op == "Multinomial"))
            stops_.insert(node.output(0));
    }
}

void NodeJudge::stop_at(const std::string& tensor) {
    if (graph_.is_real(tensor)) stops_.insert(tensor);
}

Values NodeJudge::expose() {
    Names wanted(graph_.outputs.begin(), graph_.outputs.end());
    for (const Site& site : graph_.sites) {
        wanted.merge(edges_near(graph_, site, stops_));
        wanted.insert(site.operands.begin(), site.operands.end());
        wanted.insert(site.result);
    }
    std::erase_if(wanted, [&](const std::string& name) {
        return graph_.producer(name) < 0 || graph_.known(name).constant || stops_.contains(name);
    });
    Ran ran = runner_.part(graph_, {wanted.begin(), wanted.end()}, stops_, values_);
    // Some engines give back nothing but floats.
    if (is_failure(ran.outcome.status) &&
        std::erase_if(wanted, [&](const std::string& name) { return !graph_.is_real(name); }) > 0 && !wanted.empty())
        ran = runner_.part(graph_, {wanted.begin(), wanted.end()}, stops_, values_);
    Values outputs;
    for (auto& [name, tensor] : ran.outputs) {
        if (stops_.empty() && graph_.quantisation(name) == nullptr && std::ranges::contains(graph_.outputs, name))
            outputs[name] = tensor;
        const Known& known = graph_.known(name);
        if (known.shape && !has_shape(tensor, *known.shape, reading_.limits)) continue;
        tensor.shape = known.shape.value_or(tensor.shape);
        const Quantisation* quantisation = graph_.quantisation(name);
        const TypeInfo* type = find_onnx_type(graph_.known(quantisation != nullptr ? quantisation->scale : name).type);
        values_[name] = type != nullptr ? tensor.converted(type->type) : tensor;
    }
    return outputs;
}

std::optional<Tensor> NodeJudge::at_hand(const std::string& tensor, const Names& edges) const {
    if (graph_.known(tensor).constant) return graph_.constant(tensor);
    // A quantised input is known in its real values only once it has been through the engine.
    if (!edges.contains(tensor) && (graph_.producer(tensor) >= 0 || graph_.quantisation(tensor) != nullptr))
        return std::nullopt;
    return values_.contains(tensor) ? values_.at(tensor) : seeded_value(graph_, tensor);
}

std::optional<Outcome> NodeJudge::check_exposed(const Site& site) const {
    if (exposing_misled_ || !values_.contains(site.result)) return std::nullopt;
    std::vector<Tensor> operands;
    for (const std::string& name : site.operands) {
        const auto tensor =
            graph_.producer(name) >= 0 && values_.contains(name) ? values_.at(name) : at_hand(name, stops_);
        if (!tensor) return std::nullopt;
        operands.push_back(*tensor);
    }
    return check_node(graph_, site, operands, values_.at(site.result), reading_);
}

std::optional<Outcome> NodeJudge::check(const Site& site, const Names& edges) {
    Values known;
    Names computed;
    for (const std::string& name : site.operands) {
        const auto tensor = at_hand(name, edges);
        tensor ? void(known[name] = *tensor) : void(computed.insert(name));
    }
    if (!computed.empty()) {
        Ran before = runner_.part(graph_, {computed.begin(), computed.end()}, edges, values_);
        if (!before.gave_outputs()) return std::nullopt;
        known.merge(before.outputs);
    }
    std::vector<Tensor> operands;
    for (const std::string& name : site.operands) {
        const auto& shape = graph_.known(name).shape;
        if (shape && !has_shape(known.at(name), *shape, reading_.limits)) return std::nullopt;
        operands.push_back(known.at(name));
    }
    const Ran after = runner_.part(graph_, {site.result}, edges, values_);
    if (after.gave_outputs()) return check_node(graph_, site, operands, after.outputs.at(site.result), reading_);
    const bool says_nothing = is_left_out(after.outcome.status) || (whole_runs_ && is_refusal(after.outcome.status));
    return says_nothing ? std::nullopt : std::optional(after.outcome);
}

std::optional<Outcome> NodeJudge::verdict(const Site& site) {
    // A model of constants alone has no input, which some engines cannot take.
    if (graph_.known(site.result).constant)
        return is_pass(check(site, stops_)) ? std::optional(Outcome()) : std::nullopt;
    std::optional<Outcome> exposed = check_exposed(site);
    const bool is_suspect = exposed && !is_pass(exposed);
    // With no shapes there is nowhere to cut, and each such node would cost two runs of all that is before it.
    if (!graph_.known(site.result).shape && !is_suspect && ++uncut_ > most_uncut) return exposed;
    const Names edges = edges_near(graph_, site, stops_);
    const uint64_t likeness = likeness_of(cut_of(graph_, {site.result}, edges));
    const auto settled = settled_.find(likeness);
    if (!is_suspect && settled != settled_.end() && settled->second == Status::pass) return Outcome();
    std::optional<Outcome> near = check(site, edges);
    if (!is_suspect && is_pass(near)) settled_[likeness] = Status::pass;
    if (near && settled_.contains(likeness) && settled_[likeness] == near->status && !(is_suspect && is_pass(near)))
        return near;
    if (std::optional<Outcome> far = edges == stops_ ? near : check(site, stops_)) {
        exposing_misled_ = exposing_misled_ || (is_suspect && is_pass(far));
        if (!near || near->status == far->status) settled_.emplace(likeness, far->status);
        return far;
    }
    if (near && (!is_pass(near) || !is_suspect)) return near;
    if (exposed) return exposed;
    // What is before the node does not run, so it is judged by itself.
    Names operands = stops_;
    std::ranges::copy_if(site.operands, std::inserter(operands, operands.end()),
                         [&](const std::string& name) { return graph_.is_real(name) && graph_.producer(name) >= 0; });
    return whole_runs_ ? std::nullopt : check(site, operands);
}

std::optional<Outcome> NodeJudge::judge(const Site& site) {
    std::optional<Outcome> outcome = verdict(site);
    if (outcome && is_failure(outcome->status) && outcome->status != Status::wrong_value) stop_at(site.result);
    return outcome;
}

}  // namespace bcast
