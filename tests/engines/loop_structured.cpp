#include <cmath>

#include "tests/engines/loop_engine.hpp"

namespace bcast::test {
namespace {

using enum Mistake;

/// The element at a position, which may have more axes than the tensor.
double at(const Tensor& tensor, const Shape& position) {
    int64_t offset = 0;
    for (size_t axis = 0; axis < tensor.shape.size(); ++axis)
        offset =
            offset * tensor.shape[axis] + position[position.size() - tensor.shape.size() + axis] % tensor.shape[axis];
    return static_cast<double>(tensor.at(offset));
}

template <class Function>
Tensor each_position(Type type, const Shape& shape, Function value_at) {
    return tabulate(type, shape, [&](int64_t index) {
        Shape position(shape.size());
        for (size_t axis = shape.size(); axis-- > 0; index /= shape[axis]) position[axis] = index % shape[axis];
        return value_at(position);
    });
}

Shape with(Shape position, size_t depth, int64_t coordinate) {
    position[position.size() - 1 - depth] = coordinate;
    return position;
}

Tensor product(Tensor a, Tensor b, const Shape& shape, const Mistakes& mistakes) {
    const bool has_vector = a.shape.size() == 1 || b.shape.size() == 1;
    if (a.shape.size() == 1) a.shape.insert(a.shape.begin(), 1);
    if (b.shape.size() == 1) b.shape.push_back(1);
    const int64_t depth = a.shape.back();
    const Shape full = *broadcast(Broadcast::multi, with(a.shape, 0, 1), with(b.shape, 1, 1));
    int64_t index = 0;
    Tensor result = each_position(a.type, full, [&](const Shape& position) {
        const int64_t flat = index++ / full.back() / full[full.size() - 2] * depth * full.back() + position.back();
        Number sum = 0;
        for (int64_t k = depth; k-- > 0;) {
            const Number of_b = has(mistakes, batch_read_flat) ? b.at((flat + k * full.back()) % b.size())
                                                               : at(b, with(position, 1, k));
            sum = rounded(a.type, sum + rounded(a.type, at(a, with(position, 0, k)) * of_b));
        }
        return sum;
    });
    if (!(has_vector && has(mistakes, vector_axis_kept))) result.shape = shape;
    return result;
}

Tensor gemm(const std::vector<Tensor>& operands, const Shape& shape, const Mistakes& mistakes) {
    const Tensor plain = product(operands[0], operands[1], shape, {});
    const Tensor& bias = operands[2];
    return each_position(plain.type, shape, [&](const Shape& position) {
        return at(plain, position) +
               (has(mistakes, bias_read_as_row) ? bias.at(position[1] % bias.size()) : at(bias, position));
    });
}

/// In f32, and with the variance as the mean square less the squared mean.
Tensor norm(const Trial& trial, const Mistakes& mistakes) {
    const std::vector<Tensor>& operands = trial.operands;
    const Tensor& x = operands[0];
    const int64_t length =
        element_count(innermost_axes(x.shape, has(mistakes, one_axis_normalised) ? 1 : trial.item->number("axes")));
    const auto epsilon = std::get<float>(trial.graph.nodes.back().attributes.back().value);
    int64_t index = 0;
    return each_position(x.type, x.shape, [&](const Shape& position) {
        float sum = 0;
        float squares = 0;
        for (int64_t i = index / length * length; i < (index / length + 1) * length; ++i) {
            sum += static_cast<float>(x.at(i));
            squares += static_cast<float>(x.at(i) * x.at(i));
        }
        const float mean = trial.item->op->name == "rms_norm" ? 0 : sum / static_cast<float>(length);
        const double scaled = (static_cast<float>(x.at(index++)) - mean) /
                              std::sqrt(squares / static_cast<float>(length) - mean * mean + epsilon) *
                              at(operands[1], position);
        if (operands.size() < 3) return scaled;
        return scaled + (has(mistakes, norm_bias_read_as_row)
                             ? static_cast<double>(operands[2].at(position.back() % operands[2].size()))
                             : at(operands[2], position));
    });
}

Tensor attention(const std::vector<Tensor>& operands, const Shape& shape, const Mistakes& mistakes) {
    const int64_t depth = operands[0].shape.back();
    return each_position(operands[0].type, shape, [&](const Shape& position) {
        float total = 0;
        float sum = 0;
        for (int64_t key = 0; key < operands[1].shape[2]; ++key) {
            double score = 0;
            for (int64_t k = 0; k < depth; ++k)
                score += at(operands[0], with(position, 0, k)) * at(operands[1], with(with(position, 1, key), 0, k));
            const Shape masked = with(with(position, 0, key), 2, has(mistakes, mask_heads_ignored) ? 0 : position[1]);
            const float weight = std::exp(static_cast<float>(score / std::sqrt(depth) + at(operands[3], masked)));
            total += weight;
            sum += weight * static_cast<float>(at(operands[2], with(position, 1, key)));
        }
        return sum / total;
    });
}

}  // namespace

Tensor run_structured(const Trial& trial, const Mistakes& mistakes) {
    if (trial.item->has("after")) throw Unsupported("no such neighbour");
    if (!trial.expected) throw std::runtime_error("incompatible shapes");
    const std::string_view op = trial.item->op->name;
    const Shape& shape = trial.expected->shape;
    if (op == "matmul") return product(trial.operands[0], trial.operands[1], shape, mistakes);
    if (op == "gemm") return gemm(trial.operands, shape, mistakes);
    return op == "attention" ? attention(trial.operands, shape, mistakes) : norm(trial, mistakes);
}

}  // namespace bcast::test
