#include "semantics/normalised.hpp"

#include <cmath>

namespace bcast {

std::vector<Number> means_of(const Tensor& tensor, const Lanes& lanes) {
    const int64_t size = tensor.size();
    std::vector<Number> means(size / lanes.length);
    for (int64_t i = 0; i < size; ++i) means[lanes.lane_of(i)] += tensor.at(i);
    for (Number& mean : means) mean /= static_cast<Number>(lanes.length);
    return means;
}

Tensor normalised(const Tensor& tensor, const Lanes& lanes, bool centred, double epsilon) {
    const std::vector<Number> means = means_of(tensor, lanes);
    const auto shifted = [&](int64_t i) { return tensor.at(i) - (centred ? means[lanes.lane_of(i)] : 0); };
    const std::vector<Number> squares =
        means_of(tabulate(Type::f64, tensor.shape, [&](int64_t i) { return shifted(i) * shifted(i); }), lanes);
    return tabulate(Type::f64, tensor.shape,
                    [&](int64_t i) { return shifted(i) / std::sqrt(squares[lanes.lane_of(i)] + epsilon); });
}

Tensor softmax_of(const Tensor& tensor) {
    const Lanes rows(tensor.shape, tensor.shape.size() - 1, tensor.shape.size());
    const int64_t size = tensor.size();
    std::vector<Number> largest(size / rows.length, -INFINITY);
    for (int64_t i = 0; i < size; ++i) largest[rows.lane_of(i)] = std::max(largest[rows.lane_of(i)], tensor.at(i));
    const Tensor powers = tabulate(Type::f64, tensor.shape, [&](int64_t i) {
        return std::exp(static_cast<double>(tensor.at(i) - largest[rows.lane_of(i)]));
    });
    const std::vector<Number> means = means_of(powers, rows);
    return tabulate(Type::f64, tensor.shape, [&](int64_t i) {
        return powers.at(i) / (means[rows.lane_of(i)] * static_cast<Number>(rows.length));
    });
}

}  // namespace bcast
