// MatMul, whose batch axes broadcast, and Gemm, whose C does.

#include <bit>
#include <cmath>

#include "semantics/ops/structure.hpp"

namespace bcast {
namespace {

int64_t depth_of(const Case& item) {
    return extent_from_end(item.operands[0].shape, 0);
}

/// The digits that each factor may have, if no sum of products is to round.
int factor_digits(const Case& item, int digits) {
    return (digits - static_cast<int>(std::bit_width(static_cast<uint64_t>(depth_of(item))))) / 2;
}

/// A depth that equals the other extents hides a wrong axis, and one that differs shows a wrong stride.
int64_t depth_for(int64_t first, int64_t second, uint64_t seed) {
    const int64_t longer = std::max(first, second);
    return longer > 1 && longer <= 64 && seed % 2 == 0 ? longer : 1 + static_cast<int64_t>(seed / 2 % 5);
}

class Product : public Structure {
public:
    using Structure::Structure;

    int opset(Type type) const override { return type == Type::bf16 ? 13 : is_float(type) ? 7 : 9; }

    Range range(const Case& item, size_t /*position*/, int digits) const override {
        const int bits = std::clamp(factor_digits(item, digits) - 1, 0, 18);
        if (is_float(item.type())) return {2, std::ldexp(2.0, -bits), bits, Sign::mixed};
        return {std::ldexp(1.0, bits), 1, bits, Sign::mixed};
    }

    double magnitude(const Case& item) const override { return 16.0 * static_cast<double>(depth_of(item)); }

protected:
    static std::string_view depth_flaw(const Case& item) {
        if (depth_of(item) == 0) return "the summed axis may not be empty";
        return factor_digits(item, std::min(info(item.type()).digits, 22)) < 2 ? "so long a sum would round" : "";
    }

    static Number dot(const Tensor& left, int64_t row, const Tensor& right, int64_t column, int64_t columns) {
        Number sum = 0;
        for (int64_t k = 0; k < left.shape.back(); ++k) sum += left.at(row + k) * right.at(column + k * columns);
        return sum;
    }
};

class MatMul : public Product {
public:
    MatMul() : Product(2, 2) {}

    std::vector<Shape> usual_shapes() const override { return {{2, 3}, {3, 4}}; }

    std::optional<Shape> output_shape(const Case& item) const override {
        const Shape& a = item.operands[0].shape;
        const Shape& b = item.operands[1].shape;
        if (a.empty() || b.empty() || a.back() != extent_from_end(b, b.size() > 1 ? 1 : 0)) return std::nullopt;
        auto shape = broadcast(item.has("rule") ? Broadcast::tile : Broadcast::multi, batch_of(a), batch_of(b));
        if (shape) shape = joined(*shape, matrix_of(item));
        return shape;
    }

    std::string_view flaw(const Case& item) const override {
        if (item.operands[0].shape.empty() || item.operands[1].shape.empty()) return "matmul takes no scalar";
        return depth_flaw(item);
    }

    std::vector<Shape> fit(std::vector<Shape> shapes, uint64_t seed) const override {
        for (Shape& shape : shapes) shape.resize(std::max<size_t>(shape.size(), 1), 1);
        int64_t& of_b = shapes[1][shapes[1].size() - std::min<size_t>(shapes[1].size(), 2)];
        shapes[0].back() = of_b = depth_for(shapes[0].back(), of_b, seed);
        return shapes;
    }

    std::vector<Shape> pattern(const Case& item) const override {
        return {joined(batch_of(item.operands[0].shape), matrix_of(item)),
                joined(batch_of(item.operands[1].shape), matrix_of(item))};
    }

    Tensor reference(const Case& item, const std::vector<Tensor>& operands) const override {
        const Tensor& a = operands[0];
        const Tensor& b = operands[1];
        const Shape shape = *output_shape(item);
        const Shape batch = axes_of(shape, 0, shape.size() - matrix_of(item).size());
        const Shape of_a = batch_of(a.shape);
        const Shape of_b = batch_of(b.shape);
        const int64_t rows = extent_from_end(a.shape, 1);
        const int64_t columns = b.shape.size() > 1 ? b.shape.back() : 1;
        const int64_t depth = a.shape.back();
        const auto matrix_of_b = item.has("rule") ? grouped_index : source_index;
        return tabulate(a.type, shape, [&](int64_t index) {
            const int64_t matrix = index / columns / rows;
            return dot(a, (source_index(of_a, batch, matrix) * rows + index / columns % rows) * depth, b,
                       matrix_of_b(of_b, batch, matrix) * depth * columns + index % columns, columns);
        });
    }

private:
    static Shape batch_of(const Shape& shape) { return axes_of(shape, 0, std::max<size_t>(shape.size(), 2) - 2); }

    /// A vector gives the result no axis.
    static Shape matrix_of(const Case& item) {
        Shape matrix;
        if (item.operands[0].shape.size() > 1) matrix.push_back(extent_from_end(item.operands[0].shape, 1));
        if (item.operands[1].shape.size() > 1) matrix.push_back(item.operands[1].shape.back());
        return matrix;
    }

    static Shape joined(Shape outer, const Shape& inner) {
        outer.insert(outer.end(), inner.begin(), inner.end());
        return outer;
    }

    /// As ggml has it, each matrix serves a run of neighbouring ones.
    static int64_t grouped_index(const Shape& operand, const Shape& output, int64_t index) {
        int64_t source = 0;
        int64_t stride = 1;
        for (size_t depth = 0; depth < operand.size(); ++depth) {
            const int64_t extent = extent_from_end(output, depth);
            source += index % extent / (extent / extent_from_end(operand, depth)) * stride;
            stride *= extent_from_end(operand, depth);
            index /= extent;
        }
        return source;
    }
};

class Gemm : public Product {
public:
    Gemm() : Product(3, 3) {}

    std::vector<Shape> usual_shapes() const override { return {{2, 3}, {3, 4}, {4}}; }

    std::optional<Shape> output_shape(const Case& item) const override {
        if (!has_matrices(item) || item.operands[0].shape[1] != item.operands[1].shape[0]) return std::nullopt;
        return broadcast(Broadcast::uni, product_shape(item), item.operands[2].shape);
    }

    std::string_view flaw(const Case& item) const override {
        if (!has_matrices(item)) return "gemm multiplies two matrices";
        return element_count(product_shape(item)) == 0 ? "gemm needs a result that is not empty" : depth_flaw(item);
    }

    std::vector<Shape> fit(std::vector<Shape> shapes, uint64_t seed) const override {
        const Shape whole =
            first_long_extents({{extent_from_end(shapes[0], 1), extent_from_end(shapes[1], 0)}, shapes[2], shapes[0]});
        const int64_t depth = depth_for(extent_from_end(shapes[0], 0), extent_from_end(shapes[1], 1), seed);
        return {{extent_from_end(whole, 1), depth}, {depth, whole.back()}, innermost_axes(shapes[2], 2)};
    }

    std::vector<Shape> pattern(const Case& item) const override {
        return {product_shape(item), product_shape(item), item.operands[2].shape};
    }

    Tensor reference(const Case& item, const std::vector<Tensor>& operands) const override {
        const Shape shape = product_shape(item);
        return tabulate(operands[0].type, shape, [&](int64_t index) {
            return dot(operands[0], index / shape[1] * depth_of(item), operands[1], index % shape[1], shape[1]) +
                   operands[2].at(source_index(operands[2].shape, shape, index));
        });
    }

private:
    static bool has_matrices(const Case& item) {
        return item.operands[0].shape.size() == 2 && item.operands[1].shape.size() == 2;
    }

    static Shape product_shape(const Case& item) {
        return {extent_from_end(item.operands[0].shape, 1), extent_from_end(item.operands[1].shape, 0)};
    }
};

}  // namespace

const Structure& matmul_structure() {
    static const MatMul structure;
    return structure;
}

const Structure& gemm_structure() {
    static const Gemm structure;
    return structure;
}

}  // namespace bcast
