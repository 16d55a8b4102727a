#include "generators/model/node_reference.hpp"

#include <algorithm>
#include <cmath>

#include "semantics/case.hpp"
#include "semantics/reference.hpp"

namespace bcast {
namespace {

using Operands = std::vector<NoisyOperand>;

constexpr Bounds undefined{NAN, NAN, NAN};

/// Devices may flush smaller values of 16 bits to zero.
double least_value(double noise) {
    return noise > 1e-3 ? 1e-4 : 1e-30;
}

Bounds around(double value, double spread) {
    return std::isfinite(value) && std::isfinite(spread) ? Bounds{value, value - spread, value + spread} : undefined;
}

double element(const Tensor& tensor, int64_t index) {
    return static_cast<double>(tensor.at(index));
}

double stretched(const Tensor& tensor, const Shape& shape, int64_t index) {
    return element(tensor, source_index(tensor.shape, shape, index));
}

bool fits_within(const Shape& whole, const Shape& part) {
    return broadcast(Broadcast::uni, whole, part).has_value();
}

/// Whether integers overflow nothing and divide by no zero.
bool is_defined(const Computation& computation, const std::vector<Number>& arguments) {
    const Fill fill = computation.op->fill;
    const Number last = arguments.back();
    if (!computation.on_integers()) return true;
    if (fill == Fill::quotient || fill == Fill::remainder) return last != 0;
    if (fill == Fill::shift_left || fill == Fill::shift_right) return last >= 0 && last < 32;
    return fill != Fill::power || (last >= 0 && last < 64 && std::abs(std::pow(arguments[0], last)) < 1e18);
}

/// The result is computed in f64, and `type` only says whether it is in range.
Bounds elementwise_bounds(const Computation& computation, const Operands& operands, Type type, double noise,
                          int64_t index, double given) {
    const std::vector<Number> arguments = arguments_at(computation, index);
    if (!is_defined(computation, arguments)) return undefined;
    const auto result = [&](const std::vector<Number>& of) { return static_cast<double>(result_of(computation, of)); };
    const double value = result(arguments);
    if (!is_float(type) && computation.op->form != Form::comparison) {
        const double whole = std::trunc(value);
        const bool is_in_range =
            std::abs(whole) < std::ldexp(1.0, std::min(info(type).digits, 31)) && (whole >= 0 || has_sign(type));
        return is_in_range ? around(whole, 0) : undefined;
    }
    if (std::isinf(value) && computation.op->fill != Fill::quotient) return {value, value, value};
    if (is_float(type) && std::isinf(rounded(type, value * 1.01))) return undefined;
    Bounds bounds = around(value, is_float(type) ? noise * std::abs(value) + least_value(noise) : 0);
    if (arguments.size() > 2 && (computation.op->fill == Fill::sum || computation.op->fill == Fill::mean)) {
        // The partial sums round, and may overflow.
        Number terms = 0;
        for (const Number each : arguments) terms += std::abs(each);
        if (std::isinf(rounded(type, terms))) return undefined;
        bounds = around(value, noise * static_cast<double>(terms) + least_value(noise));
    }
    if (given >= bounds.low && given <= bounds.high) return bounds;
    // Each operand in turn is moved as far as it may have been off, and the effects are added up.
    for (size_t i = 0; i < arguments.size(); ++i) {
        const Number off = operands[i].share * std::abs(arguments[i]) + operands[i].slack;
        if (off == 0 || !std::isfinite(off)) continue;
        if (i == 1 && computation.op->fill == Fill::quotient && std::abs(arguments[i]) <= off) return undefined;
        double effect = 0;
        for (const Number moved : {arguments[i] - off, arguments[i] + off}) {
            std::vector<Number> other = arguments;
            other[i] = moved;
            effect = std::fmax(effect, std::abs(result(other) - value));
        }
        bounds.low -= effect, bounds.high += effect;
    }
    return bounds;
}

std::optional<NodeReference> elementwise(const Op& op, const Operands& operands, double noise) {
    Computation computation{&op, {}, Type::f64, operands[0].tensor.shape};
    for (size_t i = 0; i < operands.size(); ++i) {
        const Tensor& tensor = computation.operands.emplace_back(operands[i].tensor);
        Shape shape = tensor.shape;
        if (op.form == Form::stretch && i == 1) {
            shape.resize(std::min<size_t>(tensor.size(), max_rank));
            for (size_t axis = 0; axis < shape.size(); ++axis)
                shape[axis] = static_cast<int64_t>(tensor.at(static_cast<int64_t>(axis)));
        }
        const auto wider = broadcast(op.rule, computation.shape, shape);
        if (!wider) return std::nullopt;
        computation.shape = *wider;
    }
    const Type type = op.output_type(operands[op.form == Form::selection ? 1 : 0].tensor.type);
    return NodeReference{computation.shape, 1, [computation, &operands, type, noise](int64_t index, double given) {
                             return elementwise_bounds(computation, operands, type, noise, index, given);
                         }};
}

/// A sum of products, and how far its rounding and its operands' noise may take it.
struct Dot {
    double sum = 0;
    double squares = 0;

    void add(double term) { sum += term, squares += term * term; }
    double spread(double noise) const { return noise * (8 * std::sqrt(squares) + std::abs(sum)) + least_value(noise); }
};

std::optional<NodeReference> matmul(const Op& op, const Operands& operands, double noise) {
    const Tensor& a = operands[0].tensor;
    const Tensor& b = operands[1].tensor;
    const auto shape = make_case(op, Type::f32, {a.shape, b.shape}).output_shape();
    if (!shape) return std::nullopt;
    const auto batch_of = [](const Shape& of) { return axes_of(of, 0, std::max<size_t>(of.size(), 2) - 2); };
    const Shape of_a = batch_of(a.shape);
    const Shape of_b = batch_of(b.shape);
    const Shape batch = *broadcast(Broadcast::multi, of_a, of_b);
    const int64_t rows = extent_from_end(a.shape, 1);
    const int64_t columns = b.shape.size() > 1 ? b.shape.back() : 1;
    const int64_t depth = a.shape.back();
    return NodeReference{
        *shape, depth, [=](int64_t index, double /*given*/) {
            const int64_t matrix = index / columns / rows;
            const int64_t row = (source_index(of_a, batch, matrix) * rows + index / columns % rows) * depth;
            const int64_t column = source_index(of_b, batch, matrix) * depth * columns + index % columns;
            Dot dot;
            for (int64_t k = 0; k < depth; ++k) dot.add(element(a, row + k) * element(b, column + k * columns));
            return around(dot.sum, dot.spread(noise));
        }};
}

std::optional<NodeReference> gemm(const onnx::NodeProto& node, const Operands& operands, double noise) {
    const Tensor& a = operands[0].tensor;
    const Tensor& b = operands[1].tensor;
    const Tensor c = operands.size() > 2 ? operands[2].tensor : scalar_of(Type::f32, 0);
    const bool a_is_turned = integer_attribute(node, "transA", 0) != 0;
    const bool b_is_turned = integer_attribute(node, "transB", 0) != 0;
    if (a.shape.size() != 2 || b.shape.size() != 2) return std::nullopt;
    const int64_t depth = a.shape[a_is_turned ? 0 : 1];
    const Shape shape{a.shape[a_is_turned ? 1 : 0], b.shape[b_is_turned ? 0 : 1]};
    if (depth != b.shape[b_is_turned ? 1 : 0] || !fits_within(shape, c.shape)) return std::nullopt;
    const double alpha = real_attribute(node, "alpha", 1);
    const double beta = real_attribute(node, "beta", 1);
    return NodeReference{shape, depth, [=](int64_t index, double /*given*/) {
                             const int64_t row = index / shape[1];
                             const int64_t column = index % shape[1];
                             Dot dot;
                             for (int64_t k = 0; k < depth; ++k) {
                                 dot.add(alpha * element(a, a_is_turned ? k * shape[0] + row : row * depth + k) *
                                         element(b, b_is_turned ? column * depth + k : k * shape[1] + column));
                             }
                             dot.add(beta * stretched(c, shape, index));
                             return around(dot.sum, dot.spread(noise));
                         }};
}

std::optional<NodeReference> norm(const onnx::NodeProto& node, const Operands& operands, double noise,
                                  bool is_centred) {
    const Tensor& x = operands[0].tensor;
    const Tensor& scale = operands[1].tensor;
    const Tensor bias = operands.size() > 2 ? operands[2].tensor : scalar_of(Type::f32, 0);
    const int64_t axis = integer_attribute(node, "axis", -1);
    const int64_t width = element_count(axes_of(x.shape, axis < 0 ? axis + std::ssize(x.shape) : axis));
    if (!fits_within(x.shape, scale.shape) || !fits_within(x.shape, bias.shape)) return std::nullopt;
    const double epsilon = real_attribute(node, "epsilon", 1e-5);
    return NodeReference{
        x.shape, width, [=](int64_t index, double /*given*/) {
            Dot row;
            for (int64_t k = 0; k < width; ++k) row.add(element(x, index - index % width + k));
            const double mean = is_centred ? row.sum / static_cast<double>(width) : 0;
            const double square = row.squares / static_cast<double>(width);
            const double variance = std::max(square - mean * mean, 0.0) + epsilon;
            const double plain = (element(x, index) - mean) / std::sqrt(variance);
            const double factor = stretched(scale, x.shape, index);
            const double shift = stretched(bias, x.shape, index);
            return around(
                plain * factor + shift,
                noise * (4 * (1 + std::abs(plain)) * (1 + square / variance) * std::abs(factor) + std::abs(shift)));
        }};
}

/// Q, K or V as [batch, heads, sequence, depth], however it lies.
struct Heads {
    Heads(const Tensor& of, int64_t count) : tensor(of), shape(of.shape) {
        if (shape.size() == 3 && count > 0) shape = {shape[0], count, shape[1], shape[2] / count};
    }

    double at(int64_t batch, int64_t head, int64_t step, int64_t k) const {
        const int64_t row = tensor.shape.size() == 3 ? (batch * shape[2] + step) * shape[1] + head
                                                     : (batch * shape[1] + head) * shape[2] + step;
        return element(tensor, row * shape[3] + k);
    }

    Tensor tensor;
    Shape shape;
};

std::optional<NodeReference> attention(const onnx::NodeProto& node, const Operands& operands, double noise) {
    if (operands.size() < 3 || node.input_size() > 4 || real_attribute(node, "softcap", 0) != 0) return std::nullopt;
    const Heads query(operands[0].tensor, integer_attribute(node, "q_num_heads", 0));
    const Heads key(operands[1].tensor, integer_attribute(node, "kv_num_heads", 0));
    const Heads value(operands[2].tensor, integer_attribute(node, "kv_num_heads", 0));
    if (query.shape.size() != 4 || key.shape.size() != 4 || value.shape.size() != 4 ||
        axes_of(key.shape, 0, 3) != axes_of(value.shape, 0, 3) || query.shape[0] != key.shape[0] ||
        query.shape[3] != key.shape[3] || key.shape[1] == 0 || query.shape[1] % key.shape[1] != 0)
        return std::nullopt;
    const Shape scores{query.shape[0], query.shape[1], query.shape[2], key.shape[2]};
    const Tensor mask = operands.size() > 3 ? operands[3].tensor : scalar_of(Type::f32, 0);
    if (!fits_within(scores, mask.shape) || (operands.size() > 3 && extent_from_end(mask.shape, 0) != scores[3]))
        return std::nullopt;
    const double scale = real_attribute(node, "scale", 1 / std::sqrt(static_cast<double>(query.shape[3])));
    const bool is_causal = integer_attribute(node, "is_causal", 0) != 0;
    const bool is_flat = query.tensor.shape.size() == 3;
    const int64_t width = value.shape[3];
    const auto at = [=](int64_t index, double /*given*/) {
        const int64_t row = index / width;
        const int64_t batch = row / scores[1] / scores[2];
        const int64_t head = is_flat ? row % scores[1] : row / scores[2] % scores[1];
        const int64_t step = is_flat ? row / scores[1] % scores[2] : row % scores[2];
        const int64_t shared_head = head / (scores[1] / key.shape[1]);
        std::vector<double> logits(is_causal ? std::min(step + 1, scores[3]) : scores[3]);
        double doubt = noise;
        for (int64_t other = 0; other < std::ssize(logits); ++other) {
            Dot dot;
            for (int64_t k = 0; k < query.shape[3]; ++k)
                dot.add(scale * query.at(batch, head, step, k) * key.at(batch, shared_head, other, k));
            const double masked =
                stretched(mask, scores, ((batch * scores[1] + head) * scores[2] + step) * scores[3] + other);
            logits[other] = dot.sum + (mask.type != Type::boolean ? masked : masked != 0 ? 0 : -HUGE_VAL);
            doubt = std::max(doubt, dot.spread(noise));
        }
        const double highest = logits.empty() ? -HUGE_VAL : *std::ranges::max_element(logits);
        // A row that is masked throughout loses its scores to rounding.
        if (highest < -1e3) return undefined;
        Dot weights;
        Dot sum;
        for (int64_t other = 0; other < std::ssize(logits); ++other) {
            weights.add(std::exp(logits[other] - highest));
            sum.add(std::exp(logits[other] - highest) * value.at(batch, shared_head, other, index % width));
        }
        return around(sum.sum / weights.sum, sum.spread(doubt) / weights.sum);
    };
    return NodeReference{
        is_flat ? Shape{scores[0], scores[2], scores[1] * width} : Shape{scores[0], scores[1], scores[2], width},
        scores[3] * query.shape[3], at};
}

}  // namespace

std::optional<NodeReference> reference_for(const onnx::NodeProto& node, const Op& op, const Operands& operands,
                                           double noise) {
    if (op.is_elementwise())
        return operands.size() < op.min_operands() ? std::nullopt : elementwise(op, operands, noise);
    if (operands.size() < 2) return std::nullopt;
    if (op.name == "matmul") return matmul(op, operands, noise);
    if (op.name == "gemm") return gemm(node, operands, noise);
    return op.name == "attention" ? attention(node, operands, noise)
                                  : norm(node, operands, noise, op.name == "layer_norm");
}

}  // namespace bcast
