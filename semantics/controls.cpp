#include "semantics/controls.hpp"

#include "semantics/ops/structure.hpp"
#include "semantics/well_formed.hpp"

namespace bcast {
namespace {

std::vector<Shape> plain_shapes(const Op& op, size_t operands, const Shape& of_elementwise) {
    std::vector<Shape> shapes =
        op.is_elementwise() ? std::vector(operands, of_elementwise) : op.structure().usual_shapes();
    shapes.resize(operands);
    return shapes;
}

/// The same graph with nothing stretched, if there is one.
std::optional<Case> with_plain_shapes(Case item) {
    for (const Shape& shape : {Shape{2, 3}, Shape{1, 2, 3, 3}, Shape{1, 2, 1, 1}}) {
        const std::vector<Shape> shapes = plain_shapes(*item.op, item.operands.size(), shape);
        for (size_t i = 0; i < shapes.size(); ++i) item.operands[i].shape = shapes[i];
        if (flaw_of(item).empty()) return item;
    }
    return std::nullopt;
}

}  // namespace

std::vector<Case> controls_for(const Case& refused) {
    const Op& op = *refused.op;
    Case on_inputs = make_case(op, refused.type(), plain_shapes(op, op.usual_operands(), {2, 3}));
    for (const char* key : {"via", "quant"}) on_inputs.set_key(key, refused.key(key));
    // A refusal says something of the shapes only if the engine takes the same case with other shapes.
    if (!refused.output_shape()) return {with_plain_shapes(refused).value_or(on_inputs)};
    // Most engines have their other nodes in f32 alone, and that says nothing of broadcasting.
    if (refused.has_neighbours() && carrier_of(refused.type()) != Type::f32) {
        Case graph = refused;
        std::erase_if(graph.keys, [](const auto& key) { return key.first != "after" && key.first != "via"; });
        if (const auto plain = with_plain_shapes(graph)) return {*plain};
    }
    Case with_constants = on_inputs;
    for (size_t i = 1; i < with_constants.operands.size(); ++i) with_constants.operands[i].source = Source::constant;
    return {on_inputs, with_constants};
}

}  // namespace bcast
