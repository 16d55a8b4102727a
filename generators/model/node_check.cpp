#include "generators/model/node_check.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "generators/model/node_reference.hpp"

namespace bcast {
namespace {

constexpr int64_t most_compared = 1 << 15;
constexpr int64_t most_terms = 1 << 20;
constexpr int64_t least_compared = 256;

/// Where values are quantised, a few land a step apart, and the nodes after them make more of that.
constexpr double most_strays_when_quantised = 0.01;

/// Of its values, but for those of a mask, which stand for infinity.
double usual_magnitude(const Tensor& tensor) {
    constexpr int64_t samples = 512;
    constexpr double masking = 1e4;
    double sum = 0;
    const int64_t count = std::min(samples, tensor.size());
    for (int64_t i = 0; i < count; ++i) {
        const double value = std::abs(static_cast<double>(tensor.at(i * tensor.size() / count)));
        sum += value < masking ? value : 0;
    }
    return count == 0 ? 0 : sum / static_cast<double>(count);
}

/// It visits every element once, and soon every position on every axis.
int64_t stride_through(int64_t size) {
    auto stride = static_cast<int64_t>(static_cast<double>(size) * 0.6180339887) | 1;
    while (std::gcd(stride, size) != 1) ++stride;
    return stride;
}

Outcome compare_elements(const ModelGraph& graph, const Site& site, const NodeReference& right, const Tensor& result) {
    const int64_t size = result.size();
    const int64_t count =
        std::min({size, most_compared, std::max(least_compared, most_terms / std::max<int64_t>(right.terms, 1))});
    const bool is_quantised = graph.quantisation(site.result) != nullptr;
    const auto [least, greatest] = is_quantised ? graph.limits(site.result) : std::pair(-HUGE_VAL, HUGE_VAL);
    const double step = is_quantised ? 1.5 * graph.step(site.result) : 0;
    const int64_t stride = stride_through(size);
    int64_t defined = 0;
    int64_t wrong = 0;
    std::pair<int64_t, double> first{size, 0};
    for (int64_t i = 0, index = size - 1; i < count; ++i, index = (index + stride) % size) {
        const auto given = static_cast<double>(result.at(index));
        const Bounds bounds = right.at(index, given);
        if (std::isnan(bounds.value)) continue;
        ++defined;
        if (given >= std::min(bounds.low, greatest) - step && given <= std::max(bounds.high, least) + step) continue;
        ++wrong;
        if (index < first.first) first = {index, std::clamp(bounds.value, least, greatest)};
    }
    if (defined == 0 && size > 0) return {Status::skipped};
    if (static_cast<double>(wrong) <=
        (graph.has_quantised ? most_strays_when_quantised * static_cast<double>(defined) : 0))
        return {};
    return {Status::wrong_value,
            fmt::format("out{} is {:.7g}, should be {:.7g} ({} of {} wrong{})", position_text(right.shape, first.first),
                        result.at(first.first), first.second, wrong, defined, count < size ? " in a sample" : "")};
}

}  // namespace

double noise_of(Type precision) {
    return precision == Type::bf16 ? 4e-2 : precision == Type::f16 ? 5e-3 : 1e-4;
}

bool has_shape(const Tensor& tensor, const Shape& shape, const OutputLimits& limits) {
    return tensor.shape == shape || (limits.at_least_2d && shape.size() < 2 && tensor.size() == element_count(shape));
}

std::optional<Outcome> check_node(const ModelGraph& graph, const Site& site, std::vector<Tensor> operands,
                                  const Tensor& result, const Reading& reading) {
    const double noise = noise_of(reading.precision);
    std::vector<NoisyOperand> noisy;
    for (size_t i = 0; i < operands.size(); ++i) {
        const Known& known = graph.known(site.operands[i]);
        if (known.shape && !has_shape(operands[i], *known.shape, reading.limits)) return std::nullopt;
        // Such an engine does not say whether this has rank 1.
        if (!known.shape && reading.limits.at_least_2d && operands[i].shape.size() == 2 && operands[i].shape[1] == 1)
            return std::nullopt;
        operands[i].shape = known.shape.value_or(operands[i].shape);
        if (i == 1)
            operands[i].shape = aligned_shape(site.node, opset_of(graph.model), operands[0].shape, operands[i].shape);
        const TypeInfo* type = graph.quantisation(site.operands[i]) != nullptr ? nullptr : find_onnx_type(known.type);
        if (type != nullptr && !is_float(type->type) &&
            !(known.constant && is_float(operands[i].type) && site.node.op_type().starts_with("QLinear")))
            operands[i] = operands[i].converted(type->type);
        const bool is_exact = !is_float(operands[i].type) || known.constant;
        noisy.push_back({operands[i], is_exact ? 0 : noise,
                         is_exact ? 0 : noise * usual_magnitude(operands[i]) + graph.step(site.operands[i])});
    }
    const auto right = reference_for(site.node, *site.op, noisy, noise);
    if (!right) return std::nullopt;
    if (!has_shape(result, right->shape, reading.limits))
        return Outcome{Status::wrong_shape,
                       fmt::format("shape is {}, should be {}", to_text(result.shape), to_text(right->shape))};
    const Outcome outcome = compare_elements(graph, site, *right, result);
    return outcome.status == Status::skipped ? std::nullopt : std::optional(outcome);
}

}  // namespace bcast
