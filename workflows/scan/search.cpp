#include "workflows/scan/search.hpp"

#include <algorithm>
#include <cmath>

namespace bcast {

int first_bad_node(const ModelGraph& graph, const std::function<bool(const std::string& tensor)>& is_bad) {
    const auto output_of = [&](int position) -> const std::string& {
        return graph.model.graph().node(position).output(0);
    };
    std::set<int> asked;
    std::set<int> presumed_good;
    int bad = -1;
    for (std::vector<std::string> ends = graph.outputs;;) {
        const auto cannot_be_asked = [&](int position) {
            if (position < 0 || asked.contains(position) || output_of(position).empty()) return true;
            const std::string& name = output_of(position);
            return !graph.is_real(name) && graph.known(name).shape && !std::ranges::contains(graph.outputs, name);
        };
        std::vector<int> open = ancestors(graph, ends, {});
        std::erase_if(open,
                      [&](int position) { return cannot_be_asked(position) || presumed_good.contains(position); });
        // A node such as a normalisation can hide a fault before it, so the suspect's own inputs are always asked
        // about.
        for (size_t i = 0; open.empty() && bad >= 0 && i < graph.reads(bad).size(); ++i) {
            if (const int parent = graph.producer(graph.reads(bad)[i]); !cannot_be_asked(parent)) open = {parent};
        }
        if (open.empty()) return bad;
        const int middle = *asked.insert(open[open.size() / 2]).first;
        if (is_bad(output_of(middle))) {
            if (presumed_good.contains(middle)) presumed_good.clear();
            bad = middle;
            ends = {output_of(middle)};
        } else {
            for (const int position : ancestors(graph, {output_of(middle)}, {})) presumed_good.insert(position);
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
