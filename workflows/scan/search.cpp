#include "workflows/scan/search.hpp"

#include <algorithm>
#include <cmath>

namespace bcast {

int first_bad_node(const ModelGraph& graph, const std::function<bool(const std::string& tensor)>& is_bad) {
    const auto output_of = [&](int position) -> const std::string& {
        return graph.model.graph().node(position).output(0);
    };
    std::set<int> good;
    int bad = -1;
    for (std::vector<std::string> ends = graph.outputs;;) {
        std::vector<int> open = ancestors(graph, ends, {});
        std::erase_if(open, [&](int position) {
            const std::string& name = output_of(position);
            const bool is_output = std::count(graph.outputs.begin(), graph.outputs.end(), name) > 0;
            const bool has_no_shape = !graph.known(name).shape && !name.empty();
            return position == bad || good.contains(position) || !(graph.is_real(name) || is_output || has_no_shape);
        });
        if (open.empty()) return bad;
        const int middle = open[open.size() / 2];
        if (is_bad(output_of(middle))) {
            bad = middle;
            ends = {output_of(middle)};
        } else {
            for (const int position : ancestors(graph, {output_of(middle)}, {})) good.insert(position);
        }
    }
}

bool differ(const Tensor& one, const Tensor& other, const ModelGraph& graph, const Reading& reading) {
    // Rounding adds up through a model, and so do the steps by which quantised values differ.
    const double allowed = graph.has_quantised ? 0.2 : 10 * noise_of(reading.precision);
    if (!has_shape(one, other.shape, reading.limits) && !has_shape(other, one.shape, reading.limits)) return true;
    Number apart = 0;
    Number size = 0;
    for (int64_t i = 0, count = one.size(); i < count; ++i) {
        const Number first = one.at(i);
        const Number second = other.at(i);
        if (!std::isfinite(first) || !std::isfinite(second)) {
            if (std::isfinite(first) != std::isfinite(second) && reading.precision == Type::f32) return true;
            continue;
        }
        apart += (first - second) * (first - second);
        size += std::max(first * first, second * second);
    }
    return apart > allowed * allowed * size + 1e-12 * static_cast<Number>(one.size());
}

bool is_unsteady(const onnx::NodeProto& node) {
    static const Names ops{"ArgMax",  "ArgMin",  "Bernoulli",   "Ceil",
                           "Floor",   "Hardmax", "Multinomial", "NonMaxSuppression",
                           "NonZero", "Round",   "Sign",        "TopK"};
    return ops.contains(node.op_type()) || node.op_type().starts_with("Random");
}

}  // namespace bcast
