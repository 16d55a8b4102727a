// LayerNormalization and RMSNormalization, whose scale and bias broadcast to the input.

#include <cmath>

#include "semantics/normalised.hpp"
#include "semantics/ops/structure.hpp"

namespace bcast {
namespace {

/// So large that no way of computing the variance loses digits.
constexpr float epsilon = 0.25F;

class Norm : public Structure {
public:
    explicit Norm(bool centred) : Structure(2, centred ? 3 : 2), centred_(centred) {}

    int opset(Type /*type*/) const override { return centred_ ? 17 : 23; }

    std::vector<Attribute> attributes(const Case& item) const override {
        // Both ways of counting axes are in use.
        return {{"axis", item.has("axes") ? static_cast<int64_t>(first_axis(item)) : -1}, {"epsilon", epsilon}};
    }

    std::vector<Shape> usual_shapes() const override { return {{2, 3}, {3}, {3}}; }

    std::optional<Shape> output_shape(const Case& item) const override {
        const Shape& input = item.operands[0].shape;
        for (const Operand& operand : item.operands) {
            if (!broadcast(Broadcast::uni, input, operand.shape)) return std::nullopt;
        }
        return input;
    }

    std::string_view flaw(const Case& item) const override {
        const Shape& input = item.operands[0].shape;
        if (std::ssize(input) < item.number("axes")) return "the input lacks the axes to normalise";
        return element_count(input) == 0 ? "there is nothing to normalise" : "";
    }

    std::vector<Shape> fit(std::vector<Shape> shapes, uint64_t /*seed*/) const override {
        shapes[0] = first_long_extents(shapes);
        if (shapes[0].empty()) shapes[0] = {2};
        return shapes;
    }

    Range range(const Case& /*item*/, size_t /*position*/, int digits) const override {
        const int bits = std::clamp(digits - 6, 1, 10);
        return {2, std::ldexp(2.0, -bits), bits, Sign::mixed};
    }

    double magnitude(const Case& /*item*/) const override { return 16; }
    int64_t rounded_terms(const Case& item) const override {
        return element_count(axes_of(item.operands[0].shape, first_axis(item)));
    }
    Type precision() const override { return Type::f32; }

    Tensor reference(const Case& item, const std::vector<Tensor>& operands) const override {
        const Shape& shape = operands[0].shape;
        const Tensor plain = normalised(operands[0], {shape, first_axis(item), shape.size()}, centred_, epsilon);
        const auto parameter = [&](size_t position, int64_t index) {
            return position < operands.size()
                       ? operands[position].at(source_index(operands[position].shape, shape, index))
                       : 0;
        };
        return tabulate(operands[0].type, shape,
                        [&](int64_t i) { return plain.at(i) * parameter(1, i) + parameter(2, i); });
    }

private:
    static size_t first_axis(const Case& item) { return item.operands[0].shape.size() - item.number("axes"); }

    bool centred_;
};

}  // namespace

const Structure& layer_norm_structure() {
    static const Norm structure(true);
    return structure;
}

const Structure& rms_norm_structure() {
    static const Norm structure(false);
    return structure;
}

}  // namespace bcast
