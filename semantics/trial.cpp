#include "semantics/trial.hpp"

#include <algorithm>

#include "semantics/neighbours/consumers.hpp"
#include "semantics/neighbours/producers.hpp"
#include "semantics/ops/structure.hpp"
#include "semantics/quantised.hpp"
#include "semantics/values.hpp"
#include "support/hash.hpp"
#include "support/text.hpp"

namespace bcast {
namespace {

std::vector<Attribute> attributes_of(const Case& item) {
    const Op& op = *item.op;
    if (!op.is_elementwise()) return op.structure().attributes(item);
    if (op.onnx_attribute.empty()) return {};
    const auto parts = split(op.onnx_attribute, '=');
    if (const auto number = parse_integer(parts[1])) return {{std::string(parts[0]), *number}};
    return {{std::string(parts[0]), std::string(parts[1])}};
}

std::vector<std::string> add_operands(Graph& graph, const Case& item, std::vector<Tensor>& operands) {
    std::vector<std::string> names;
    names.reserve(operands.size());
    graph.inputs.reserve(operands.size());
    for (size_t i = 0; i < operands.size(); ++i) {
        const Source source = item.operands[i].source;
        if (source == Source::same) {
            const size_t main = &item.main_operand() - item.operands.data();
            operands[i] = operands[main];
            names.push_back(names[main]);
        } else if (is_neighbour(source)) {
            names.push_back(add_producers(graph, item, i, operands));
        } else {
            std::string name(1, operand_letter(i));
            Tensor data = item.op->form == Form::stretch && i == 1 ? integers_of(operands[i].shape) : operands[i];
            names.push_back(source == Source::constant ? graph.constant(name, std::move(data))
                                                       : graph.input(name, std::move(data)));
        }
    }
    return names;
}

/// Applies the op again and again, each time with a new second operand.
void add_chain(Graph& graph, const Case& item, std::vector<Tensor>& operands, uint64_t seed, Type precision) {
    for (int link = 2; link <= item.number("chain"); ++link) {
        operands.push_back(companion_values(item, operands[1].type, operands[1].shape, mix(seed, link), precision));
        const std::string number = std::to_string(link);
        graph.node({"link" + number,
                    item.op->onnx_name,
                    {graph.nodes.back().name, graph.input("b" + number, operands.back())}});
    }
}

/// Adds the node under test and all before it. Returns the names of its operands.
std::vector<std::string> add_subject(Graph& graph, const Case& item, std::vector<Tensor>& operands) {
    if (is_quantised(item.type())) return add_quantised(graph, item, operands), std::vector<std::string>();
    // Neighbours are written as opset 17 has them.
    if (!item.op->is_elementwise())
        graph.opset = std::max(item.op->structure().opset(item.type()), item.has_neighbours() ? 17 : 0);
    std::vector<std::string> names = add_operands(graph, item, operands);
    graph.node({std::string(subject_name), item.op->onnx_name, names, attributes_of(item)});
    return names;
}

}  // namespace

TrialSeries::TrialSeries(Case item, std::string_view id, Type precision)
    : item_(std::move(item)),
      seed_(hash_text(id)),
      precision_(precision),
      rounds_(rounds_for(item_)),
      runs_(item_.has("runs") ? item_.number("runs") : 1) {
    if (!item_.has("then")) return;
    later_ = with_later_shapes(item_);
    rounds_ = std::max(rounds_, rounds_for(*later_));
    runs_ = 2;
}

Trial TrialSeries::operator[](int index) const {
    const int round = index / runs_;
    const int run = index % runs_;
    const Case& item = run > 0 && later_ ? *later_ : item_;
    const auto values = [&](const Case& shaped, uint64_t seed) {
        return operand_values(shaped, seed, later_ ? round % rounds_for(shaped) : round, precision_);
    };
    std::vector<Tensor> operands = values(item, mix(seed_, run));
    if (run > 0 && item.count(Source::constant) > 0) {
        const std::vector<Tensor> first = values(item_, mix(seed_, 0));
        for (size_t i = 0; i < operands.size(); ++i) {
            if (item.operands[i].source == Source::constant) operands[i] = first[i];
        }
    }

    Trial trial{&item, {}, {}, tolerance_for(item, precision_)};
    Graph& graph = trial.graph;
    const std::vector<std::string> names = add_subject(graph, item, operands);
    if (item.has("chain")) add_chain(graph, item, operands, ~seed_, precision_);
    graph.output_type = item.op->output_type(item.type());
    for (const Tensor& operand : operands) graph.output_rank = std::max(graph.output_rank, operand.shape.size());
    auto shape = item.output_shape();
    trial.is_traceable = item.op->is_elementwise() && !item.has("special");
    if (shape) {
        trial.expected = item.op->is_elementwise()
                             ? Computation{item.op, operands, graph.output_type, std::move(*shape)}
                             : copy_of(item.op->structure().reference(item, operands));
        if (const Consumer* consumer = consumer_of(item)) {
            const auto companion = [&](const Shape& of) {
                return companion_values(item, graph.output_type, of, ~seed_, precision_);
            };
            trial.subject = std::move(trial.expected);
            trial.expected = consumer->add(
                {graph, item, names, operands, graph.nodes.back().name, reference(*trial.subject), companion});
            trial.is_traceable = trial.is_traceable && consumer->is_seen_through;
        }
        graph.output_rank = trial.expected->shape.size();
    }
    trial.operands = std::move(operands);
    return trial;
}

bool have_same_constants(const Graph& one, const Graph& other) {
    return std::equal(one.constants.begin(), one.constants.end(), other.constants.begin(), other.constants.end(),
                      [](const NamedTensor& left, const NamedTensor& right) {
                          const auto bytes = right.tensor.bytes();
                          return std::equal(bytes.begin(), bytes.end(), left.tensor.bytes().begin(),
                                            left.tensor.bytes().end());
                      });
}

}  // namespace bcast
