// Attention, whose mask broadcasts to the scores: [batch, heads, queries, keys].

#include <cmath>

#include "semantics/normalised.hpp"
#include "semantics/ops/structure.hpp"

namespace bcast {
namespace {

enum Position : uint8_t { query, key, value, mask };

class Attention : public Structure {
public:
    Attention() : Structure(4, 4) {}

    int opset(Type /*type*/) const override { return 23; }

    std::vector<Shape> usual_shapes() const override {
        return {{1, 2, 3, 4}, {1, 2, 3, 4}, {1, 2, 3, 4}, {1, 2, 3, 3}};
    }

    std::optional<Shape> output_shape(const Case& item) const override {
        if (!flaw(item).empty() || !broadcast(Broadcast::uni, scores_shape(item), item.operands[mask].shape))
            return std::nullopt;
        return like_query(item, item.operands[value].shape[3]);
    }

    std::string_view flaw(const Case& item) const override {
        const auto shape = [&](Position position) -> const Shape& { return item.operands[position].shape; };
        for (const Position position : {query, key, value}) {
            if (shape(position).size() != 4 || element_count(shape(position)) == 0)
                return "Q, K and V are [batch, heads, sequence, depth], and not empty";
        }
        const bool agree = axes_of(shape(query), 0, 2) == axes_of(shape(key), 0, 2) &&
                           shape(query)[3] == shape(key)[3] && axes_of(shape(key), 0, 3) == axes_of(shape(value), 0, 3);
        return agree ? "" : "Q, K and V must agree in their extents";
    }

    std::string_view why_undefined(const Case& item) const override {
        const Shape& shape = item.operands[mask].shape;
        const bool is_short = shape.empty() || shape.back() < scores_shape(item)[3];
        return is_short ? "ONNX both stretches and pads a mask that is shorter than the keys" : "";
    }

    std::vector<Shape> fit(std::vector<Shape> shapes, uint64_t seed) const override {
        Shape masked = innermost_axes(shapes[mask], 4);
        if (masked.empty()) masked = {1};
        const Shape whole = innermost_axes(first_long_extents({shapes[query], masked, {1, 1, 1, 1}}), 4);
        // With one key, no mask has any effect.
        const int64_t keys = masked.back() = masked.back() > 1 ? masked.back() : std::max<int64_t>(whole[3], 2);
        const int64_t depth = int64_t{2} << seed % 3;
        return {{whole[0], whole[1], whole[2], depth},
                {whole[0], whole[1], keys, depth},
                {whole[0], whole[1], keys, depth},
                masked};
    }

    std::vector<Shape> pattern(const Case& item) const override {
        const Shape output = like_query(item, extent_from_end(item.operands[value].shape, 0));
        Shape masked = item.operands[mask].shape;
        if (!masked.empty()) masked.back() = output.back();
        return {output, output, output, masked};
    }

    /// Queries and keys are small, so that every key has weight and its mask shows.
    Range range(const Case& /*item*/, size_t position, int digits) const override {
        const int bits = std::clamp(digits - 7, 1, 8);
        const double least = position == value ? 2 : position == mask ? 1 : 0.5;
        return {least, std::ldexp(least, -bits), bits, Sign::mixed};
    }

    double magnitude(const Case& /*item*/) const override { return 4; }
    int64_t rounded_terms(const Case& item) const override { return scores_shape(item)[3]; }
    Type precision() const override { return Type::f32; }

    Tensor reference(const Case& item, const std::vector<Tensor>& operands) const override {
        const Shape scores = scores_shape(item);
        const int64_t queries = scores[2];
        const int64_t keys = scores[3];
        const int64_t depth = operands[query].shape[3];
        const int64_t width = operands[value].shape[3];
        const Tensor weights = softmax_of(tabulate(Type::f64, scores, [&](int64_t i) {
            const int64_t key_row = i / keys / queries * keys + i % keys;
            Number sum = 0;
            for (int64_t k = 0; k < depth; ++k)
                sum += operands[query].at(i / keys * depth + k) * operands[key].at(key_row * depth + k);
            return sum / std::sqrt(static_cast<Number>(depth)) +
                   operands[mask].at(source_index(operands[mask].shape, scores, i));
        }));
        return tabulate(operands[query].type, like_query(item, width), [&](int64_t i) {
            const int64_t row = i / width;
            Number sum = 0;
            for (int64_t k = 0; k < keys; ++k)
                sum += weights.at(row * keys + k) * operands[value].at((row / queries * keys + k) * width + i % width);
            return sum;
        });
    }

private:
    static Shape like_query(const Case& item, int64_t innermost) {
        const Shape& shape = item.operands[query].shape;
        return {extent_from_end(shape, 3), extent_from_end(shape, 2), extent_from_end(shape, 1), innermost};
    }

    static Shape scores_shape(const Case& item) {
        return like_query(item, extent_from_end(item.operands[key].shape, 1));
    }
};

}  // namespace

const Structure& attention_structure() {
    static const Attention structure;
    return structure;
}

}  // namespace bcast
