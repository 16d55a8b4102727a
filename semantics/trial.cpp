#include "semantics/trial.hpp"

#include <algorithm>
#include <cmath>

#include "semantics/neighbours.hpp"
#include "semantics/values.hpp"
#include "support/hash.hpp"
#include "support/text.hpp"

namespace bcast {
namespace {

Tensor extents_of(const Shape& shape) {
    Tensor extents = Tensor::allocate(Type::i64, {std::ssize(shape)});
    for (int64_t axis = 0; axis < std::ssize(shape); ++axis) extents.set(axis, static_cast<Number>(shape[axis]));
    return extents;
}

std::vector<Attribute> attributes_of(const Op& op) {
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
            names.push_back(add_producer(graph, source, i, operands));
        } else {
            std::string name(1, operand_letter(i));
            Tensor data = item.op->form == Form::stretch && i == 1 ? extents_of(operands[i].shape) : operands[i];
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

int ulps_for(const Case& item, bool narrow) {
    // A Mean may scale each term before it adds them, and then every addition rounds.
    const int terms = static_cast<int>(item.operands.size());
    const int additions = item.op->form == Form::average && terms > 4 ? terms / 2 : 0;
    // In 16 bits, a wrong element may be as near as 4 ULP.
    return narrow ? std::min(item.op->ulps, 2) + std::min(additions, 1) : item.op->ulps + additions;
}

Tolerance tolerance_for(const Case& item, Type precision) {
    const Type result = item.op->output_type(item.type());
    if (!is_float(result)) return {};
    // ONNX leaves the working precision of a mixed Pow open. Elsewhere the result's type decides.
    const bool mixed_power = item.op->fill == Fill::power;
    const Type type = mixed_power                                    ? narrowest_float(item, precision)
                      : info(precision).digits < info(result).digits ? precision
                                                                     : result;
    const bool narrow = info(type).bytes < 4;
    const int ulps = ulps_for(item, narrow);
    if (!item.has_neighbours()) return {type, ulps};

    // An optimiser may regroup nodes that round, and a sum can then cancel. So the error is measured at a magnitude
    // that bounds the terms. Sums alone are exact in any grouping.
    constexpr double largest_term = 16;
    const auto any_source = [&](auto test) {
        return std::any_of(item.operands.begin(), item.operands.end(),
                           [&](const Operand& each) { return test(each.source); });
    };
    if (any_source(is_normalisation)) return {type, narrow ? 8 : 64, largest_term};
    const bool rounds = (ulps > 0 && item.op->fill != Fill::sum) || item.key("after") == "mul";
    if (!rounds) return {type, ulps};
    const int chain = item.number("chain");
    const bool regroups = any_source(is_neighbour) || item.key("after") == "add" || item.key("after") == "mul";
    return regroups ? Tolerance{type, ulps * chain + 4, largest_term} : Tolerance{type, ulps * chain};
}

}  // namespace

Number Tolerance::around(Number expected) const {
    const Number magnitude = std::max<Number>(std::abs(expected), floor);
    if (ulps == 0 || !std::isnormal(magnitude)) return 0;
    return std::ldexp(static_cast<Number>(ulps), std::ilogb(magnitude) + 1 - info(type).digits);
}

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
    graph.node(
        {std::string(subject_name), item.op->onnx_name, add_operands(graph, item, operands), attributes_of(*item.op)});
    if (item.has("chain")) add_chain(graph, item, operands, ~seed_, precision_);
    graph.output_type = item.op->output_type(item.type());
    for (const Tensor& operand : operands) graph.output_rank = std::max(graph.output_rank, operand.shape.size());
    if (auto shape = item.output_shape()) {
        trial.expected = Computation{item.op, std::move(operands), graph.output_type, std::move(*shape)};
        if (item.has("after")) {
            trial.subject = std::move(trial.expected);
            trial.expected = add_consumer(graph, item, *trial.subject, ~seed_, precision_);
        }
    }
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
