#pragma once

#include "semantics/tensor.hpp"

namespace bcast {

/// Adjacent axes, along which a statistic is taken.
struct Lanes {
    Lanes(const Shape& shape, size_t first_axis, size_t end_axis)
        : length(element_count(axes_of(shape, first_axis, end_axis))),
          stride(element_count(axes_of(shape, end_axis))) {}

    int64_t lane_of(int64_t index) const { return index / (stride * length) * stride + index % stride; }
    int64_t place_of(int64_t index) const { return index / stride % length; }

    int64_t length;
    int64_t stride;
};

/// The mean of each lane.
std::vector<Number> means_of(const Tensor& tensor, const Lanes& lanes);

/// In f64: each element, less its lane's mean if `centred`, over the root of the mean square plus `epsilon`.
Tensor normalised(const Tensor& tensor, const Lanes& lanes, bool centred, double epsilon);

/// In f64: the softmax along the innermost axis.
Tensor softmax_of(const Tensor& tensor);

}  // namespace bcast
