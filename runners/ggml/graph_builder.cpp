#include "runners/ggml/graph_builder.hpp"

#include <algorithm>
#include <map>

#include "support/error.hpp"

namespace bcast::ggml {
namespace {

constexpr int64_t guard_elements = 64;

constexpr std::array<std::pair<Type, ggml_type>, 8> types{{{Type::f16, GGML_TYPE_F16},
                                                           {Type::bf16, GGML_TYPE_BF16},
                                                           {Type::f32, GGML_TYPE_F32},
                                                           {Type::f64, GGML_TYPE_F64},
                                                           {Type::i8, GGML_TYPE_I8},
                                                           {Type::i16, GGML_TYPE_I16},
                                                           {Type::i32, GGML_TYPE_I32},
                                                           {Type::i64, GGML_TYPE_I64}}};

using BinaryFunction = ggml_tensor* (*)(ggml_context*, ggml_tensor*, ggml_tensor*);

struct Binary {
    std::string_view name;
    BinaryFunction copying;
    BinaryFunction in_place;
};

constexpr std::array<Binary, 4> binaries{{{"Add", ggml_add, ggml_add_inplace},
                                          {"Sub", ggml_sub, ggml_sub_inplace},
                                          {"Mul", ggml_mul, ggml_mul_inplace},
                                          {"Div", ggml_div, ggml_div_inplace}}};

ggml_type ggml_type_of(Type type) {
    const auto* found = std::ranges::find_if(types, [&](const auto& pair) { return pair.first == type; });
    if (found == types.end()) throw Unsupported("ggml has no such type");
    return found->second;
}

/// Innermost first.
std::array<int64_t, GGML_MAX_DIMS> extents_of(const Shape& shape) {
    std::array<int64_t, GGML_MAX_DIMS> extents{};
    for (size_t depth = 0; depth < std::max(shape.size(), extents.size()); ++depth) {
        if (depth < extents.size())
            extents[depth] = extent_from_end(shape, depth);
        else if (extent_from_end(shape, depth) != 1)
            throw Unsupported("a ggml tensor has four axes");
    }
    return extents;
}

class Builder {
public:
    Builder(ggml_context* context, const Trial& trial) : context_(context), item_(*trial.item) {
        for (const auto* list : {&trial.graph.inputs, &trial.graph.constants}) {
            for (const NamedTensor& leaf : *list) add_leaf(leaf);
        }
        for (const Node& node : trial.graph.nodes) {
            built.output = values_[node.name] = result_of(node);
            add_guard();
        }
    }

    BuiltGraph built;

private:
    void add_guard() { built.guards.push_back(ggml_new_tensor_1d(context_, GGML_TYPE_F32, guard_elements)); }

    ggml_tensor* view_of(ggml_tensor* whole, const std::array<int64_t, 4>& extents, int64_t row_length,
                         int64_t first) const {
        const size_t width = ggml_element_size(whole);
        const size_t row = width * row_length;
        return ggml_view_4d(context_, whole, extents[0], extents[1], extents[2], extents[3], row, row * extents[1],
                            row * extents[1] * extents[2], width * first);
    }

    ggml_tensor* laid_out(const NamedTensor& leaf) {
        const ggml_type type = ggml_type_of(leaf.tensor.type);
        auto extents = extents_of(leaf.tensor.shape);
        const int64_t size = leaf.tensor.size();
        if (item_.has("overlap") && (leaf.name == "a" || leaf.name == "b")) {
            if (leaf.name == "a") overlapped_ = ggml_new_tensor_1d(context_, type, size + size / 2);
            return view_of(overlapped_, extents, extents[0], leaf.name == "a" ? 0 : size / 2);
        }
        const bool permuted = item_.key("permute") == leaf.name;
        if (permuted) std::swap(extents[0], extents[1]);
        // An offset view starts one element into rows that are two elements longer.
        const int64_t padding = item_.key("offset") == leaf.name ? 2 : 0;
        ggml_tensor* tensor =
            ggml_new_tensor_4d(context_, type, extents[0] + padding, extents[1], extents[2], extents[3]);
        if (padding > 0) tensor = view_of(tensor, extents, extents[0] + padding, 1);
        return permuted ? ggml_transpose(context_, tensor) : tensor;
    }

    void add_leaf(const NamedTensor& leaf) {
        if (item_.op->form == Form::stretch && leaf.name == "b") return;
        built.leaves.emplace_back(values_[leaf.name] = laid_out(leaf), &leaf.tensor);
        add_guard();
    }

    /// ggml takes the second operand transposed and first, and shares out its matrices in groups.
    ggml_tensor* product_of(const Node& node) {
        ggml_tensor* a = values_.at(node.inputs[0]);
        ggml_tensor* b = values_.at(node.inputs[1]);
        if (item_.type() != Type::f32) throw Unsupported("a product of ggml's is always f32");
        const bool has_vector = item_.operands[0].shape.size() < 2 || item_.operands[1].shape.size() < 2;
        if (has_vector || ggml_is_empty(a) || ggml_is_empty(b)) throw Unsupported("ggml multiplies matrices only");
        if (a->ne[2] % b->ne[2] != 0 || a->ne[3] % b->ne[3] != 0)
            throw Unsupported("ggml stretches only the second operand");
        if (item_.has("permute") || item_.has("offset")) throw NotApplicable("views go with elementwise ops");
        ggml_tensor* product = ggml_mul_mat(context_, ggml_cont(context_, ggml_transpose(context_, b)), a);
        ggml_mul_mat_set_prec(product, GGML_PREC_F32);
        return product;
    }

    ggml_tensor* result_of(const Node& node) {
        const Binary* binary = find_named(binaries, node.op);
        const bool is_subject = node.name == subject_name;
        if (is_subject && node.op == "MatMul") return product_of(node);
        if (binary == nullptr && node.op != "Relu" && !(is_subject && node.op == "Expand"))
            throw Unsupported("ggml has no op that broadcasts as this one does");
        ggml_tensor* a = values_.at(node.inputs[0]);
        if (node.op == "Relu") return ggml_relu(context_, a);
        if (node.op == "Expand") {
            const auto extents = extents_of(*item_.output_shape());
            if (ggml_is_empty(a)) throw Unsupported("ggml does not repeat an empty tensor");
            return ggml_repeat_4d(context_, a, extents[0], extents[1], extents[2], extents[3]);
        }
        // A pair that breaks ggml's rule would abort the process here.
        ggml_tensor* b = values_.at(node.inputs[1]);
        const bool keeps_shape =
            !is_subject || extents_of(*item_.output_shape()) == extents_of(item_.operands[0].shape);
        if (!keeps_shape || !ggml_can_repeat(b, a)) throw Unsupported("ggml stretches only the second operand");
        return (item_.has("inplace") ? binary->in_place : binary->copying)(context_, a, b);
    }

    ggml_context* context_;
    const Case& item_;
    std::map<std::string, ggml_tensor*> values_;
    ggml_tensor* overlapped_ = nullptr;
};

}  // namespace

BuiltGraph build_graph(ggml_context* context, const Trial& trial) {
    if (!trial.expected) throw Unsupported("ggml leaves the checking of shapes to its caller");
    if (trial.item->op->form == Form::stretch && trial.item->has("inplace"))
        throw Unsupported("ggml does not repeat in place");
    return Builder(context, trial).built;
}

size_t byte_offset(const ggml_tensor& tensor, int64_t index) {
    size_t offset = 0;
    for (int axis = 0; axis < GGML_MAX_DIMS; ++axis) {
        offset += index % tensor.ne[axis] * tensor.nb[axis];
        index /= tensor.ne[axis];
    }
    return offset;
}

Type type_of(const ggml_tensor& tensor) {
    return std::ranges::find_if(types, [&](const auto& pair) { return pair.second == tensor.type; })->first;
}

}  // namespace bcast::ggml
