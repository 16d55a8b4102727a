// Their weights are powers of two and their biases small whole numbers, so an input can be worked back from a result.

#include <array>

#include "semantics/neighbours/neighbour.hpp"

namespace bcast {
namespace {

Number weight_of(int64_t channel) {
    return channel % 3 == 0 ? 2 : channel % 3 == 1 ? -2 : 0.5;
}
Number bias_of(int64_t channel) {
    return static_cast<Number>(channel % 2 == 0 ? 1 + channel / 2 % 3 : -1 - channel / 2 % 3);
}

/// Output channel c is its weight times input channel c + shift, plus its bias.
struct Mixing {
    size_t axis;
    int64_t shift;
    bool biased;

    Tensor backward(const Tensor& wanted) const {
        const int64_t channels = wanted.shape[axis];
        const int64_t stride = element_count(axes_of(wanted.shape, axis + 1));
        return tabulate(wanted.type, wanted.shape, [&](int64_t index) {
            const int64_t read = index / stride % channels;
            const int64_t written = (read + channels - shift) % channels;
            return (wanted.at(index + (written - read) * stride) - (biased ? bias_of(written) : 0)) /
                   weight_of(written);
        });
    }

    Tensor forward(const Tensor& input) const {
        const int64_t channels = input.shape[axis];
        const int64_t stride = element_count(axes_of(input.shape, axis + 1));
        return tabulate(input.type, input.shape, [&](int64_t index) {
            const int64_t written = index / stride % channels;
            const int64_t read = (written + shift) % channels;
            return input.at(index + (read - written) * stride) * weight_of(written) + (biased ? bias_of(written) : 0);
        });
    }
};

constexpr Mixing of_conv{1, 1, true};
constexpr Mixing of_batchnorm{1, 0, true};
Mixing of_matmul(const Tensor& tensor) {
    return {tensor.shape.size() - 1, 1, false};
}

Tensor add_conv(const Site& site) {
    const Tensor& input = site.input;
    const int64_t channels = input.shape[1];
    Shape weight_shape(input.shape.size(), 1);
    weight_shape[0] = weight_shape[1] = channels;
    const Tensor weights = tabulate(input.type, weight_shape, [&](int64_t index) {
        return index % channels == (index / channels + 1) % channels ? weight_of(index / channels) : 0;
    });
    site.graph.node({site.name,
                     "Conv",
                     {site.from, site.constant("_weights", weights),
                      site.constant("_bias", tabulate(input.type, {channels}, bias_of))},
                     {{"kernel_shape", std::vector<int64_t>(input.shape.size() - 2, 1)}}});
    return of_conv.forward(input);
}

Tensor add_matmul(const Site& site) {
    const int64_t columns = site.input.shape.back();
    const Tensor weights = tabulate(site.input.type, {columns, columns}, [&](int64_t index) {
        return index / columns == (index % columns + 1) % columns ? weight_of(index % columns) : 0;
    });
    site.graph.node({site.name, "MatMul", {site.from, site.constant("_weights", weights)}});
    return of_matmul(site.input).forward(site.input);
}

Tensor add_batchnorm(const Site& site) {
    const auto per_channel = [&](const char* part, auto value_at) {
        return site.constant(part, tabulate(site.input.type, {site.input.shape[1]}, value_at));
    };
    // Variance and epsilon add up to 1.
    site.graph.node(
        {site.name,
         "BatchNormalization",
         {site.from, per_channel("_scale", weight_of), per_channel("_bias", bias_of),
          per_channel("_mean", [](int64_t) { return 0; }), per_channel("_variance", [](int64_t) { return 0.75; })},
         {{"epsilon", 0.25F}}});
    return of_batchnorm.forward(site.input);
}

constexpr std::array<Neighbour, 3> linear_table{{
    {.name = "conv",
     .words = "Conv",
     .min_rank = 3,
     .input_for = [](const Tensor& wanted) { return of_conv.backward(wanted); },
     .add = add_conv,
     .takes_bf16 = false},
    {.name = "matmul",
     .words = "MatMul",
     .min_rank = 2,
     .input_for = [](const Tensor& wanted) { return of_matmul(wanted).backward(wanted); },
     .add = add_matmul},
    {.name = "batchnorm",
     .words = "BatchNormalization",
     .min_rank = 2,
     .input_for = [](const Tensor& wanted) { return of_batchnorm.backward(wanted); },
     .add = add_batchnorm},
}};

}  // namespace

std::span<const Neighbour> linear_neighbours() {
    return linear_table;
}

}  // namespace bcast
