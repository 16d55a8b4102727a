#include "semantics/neighbours/producers.hpp"

#include <fmt/core.h>

namespace bcast {
namespace {

bool reads_first_operand(Source source) {
    return info(source).node->input_for == nullptr;
}

/// Whether the node after it gets the values that it asks for.
bool passes_on(Source source) {
    return info(source).node->fidelity == Fidelity::exact && !info(source).node->repeats;
}

std::string order_flaw(const Origin& chain) {
    if (chain.size() > longest_chain) return fmt::format("a chain has at most {} nodes", longest_chain);
    bool is_as_wanted = true;
    for (size_t i = 0; i < chain.size(); ++i) {
        const Neighbour& node = *info(chain[i]).node;
        if (chain.size() > 1 && reads_first_operand(chain[i])) return fmt::format("{} stands alone", node.name);
        if (i > 0 && node.comes_first) return fmt::format("{} comes first", node.name);
        // On other values than it asks for, its variance may be near 0, and then errors grow without bound.
        if (node.fidelity == Fidelity::rounded && node.may_be_zero && !is_as_wanted)
            return fmt::format("{} comes after exact nodes only", node.name);
        is_as_wanted = is_as_wanted && passes_on(chain[i]);
    }
    return {};
}

/// Whether it is known to stay away from 0: it has the wanted values, or ends in a node that sees to it.
bool may_divide(const Operand& operand) {
    if (fidelity_of(operand) == Fidelity::exact) return true;
    const Neighbour& last = *info(operand.source).node;
    return last.fidelity == Fidelity::rounded && !last.may_be_zero && std::ranges::all_of(operand.earlier, passes_on);
}

}  // namespace

Fidelity fidelity_of(const Operand& operand) {
    if (!is_neighbour(operand.source)) return Fidelity::exact;
    // A node that is not given the values that it asked for may round.
    if (!std::ranges::all_of(operand.earlier, passes_on)) return Fidelity::rounded;
    return info(operand.source).node->fidelity;
}

std::string chain_flaw(const Case& item, size_t position) {
    const Operand& operand = item.operands[position];
    const Origin chain = operand.origin();
    if (std::string flaw = order_flaw(chain); !flaw.empty()) return flaw;
    if (item.op->form == Form::stretch && position == 1) return "a target shape is an input or a constant";
    for (const Source source : chain) {
        const Neighbour& node = *info(source).node;
        if (!is_float(operand.type) && !node.takes_any_type) return fmt::format("{} gives floats", node.name);
        if (node.comes_first && item.has("beyond")) return "a cast could overflow";
        if (chain.size() > 1 && !node.takes_any_type && info(operand.type).digits < info(Type::f16).digits)
            return "such a chain would round in so narrow a type";
    }
    if (fidelity_of(operand) == Fidelity::exact) return {};
    if (!item.op->is_arithmetic()) return "nodes that round or give 0 go with add, sub, mul and div";
    const bool divides = item.op->fill == Fill::quotient && (position > 0 || item.count(Source::same) > 0);
    return divides && !may_divide(operand) ? "that divisor may be 0" : "";
}

std::string chain_shape_flaw(const Case& item, size_t position) {
    const Operand& operand = item.operands[position];
    if (element_count(operand.shape) == 0)
        return fmt::format("{} needs a shape that is not empty", info(operand.source).name);
    const Origin chain = operand.origin();
    std::optional<Shape> shape = operand.shape;
    for (auto source = chain.rbegin(); source != chain.rend(); ++source) {
        const Neighbour& node = *info(*source).node;
        if (shape->size() < node.min_rank) return fmt::format("{} needs rank {} or more", node.name, node.min_rank);
        if (node.input_shape != nullptr) shape = node.input_shape(*shape);
        if (!shape) return fmt::format("{} cannot give this shape", node.name);
    }
    if (!reads_first_operand(operand.source)) return {};
    const Operand& first = item.operands.front();
    const bool reduces_first = position == 1 && first.source == Source::input && operand.type == first.type &&
                               operand.shape.size() == first.shape.size() && operand.shape != first.shape &&
                               element_count(first.shape) > 0 && broadcast(Broadcast::uni, first.shape, operand.shape);
    return reduces_first ? "" : "mean and l2 reduce the first operand, a runtime input, to this shape of the same rank";
}

std::string add_producers(Graph& graph, const Case& item, size_t position, std::vector<Tensor>& operands) {
    std::string letter(1, operand_letter(position));
    const Origin chain = item.operands[position].origin();
    Tensor& operand = operands[position];
    if (reads_first_operand(chain[0])) {
        operand = info(chain[0]).node->add({graph, letter, "a", operands.front(), operand});
        return letter;
    }
    std::vector<Tensor> wanted(chain.size() + 1, operand);
    for (size_t i = chain.size(); i-- > 0;) wanted[i] = info(chain[i]).node->input_for(wanted[i + 1]);
    operand = wanted.front();
    std::string from = graph.input(letter + "_in", operand);
    for (size_t i = 0; i < chain.size(); ++i) {
        std::string name = i + 1 == chain.size() ? letter : fmt::format("{}_{}", letter, i + 1);
        operand = info(chain[i]).node->add({graph, name, from, operand, wanted[i + 1]});
        from = std::move(name);
    }
    return from;
}

}  // namespace bcast
