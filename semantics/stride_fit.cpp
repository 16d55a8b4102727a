#include "semantics/stride_fit.hpp"

namespace bcast {
namespace {

constexpr size_t most_combinations = 32;

class StrideFit {
public:
    StrideFit(const SuspectOutput& output, size_t position, bool twins)
        : output_(output), shape_(output.subject.shape), operand_(output.operands[position]) {
        for (size_t i = 0; i < output.operands.size(); ++i) {
            if (i == position || (twins && output.operands[i].shape == operand_.shape)) positions_.push_back(i);
        }
    }

    std::optional<Shape> run() const {
        // Along one axis from the origin, only that axis's stride counts.
        std::vector<Shape> combinations{{}};
        int64_t step = element_count(shape_);
        for (const int64_t extent : shape_) {
            step /= extent;
            std::vector<Shape> longer;
            for (const int64_t stride : strides_along(extent, step)) {
                for (size_t i = 0; i < combinations.size() && longer.size() < most_combinations; ++i)
                    longer.emplace_back(combinations[i]).push_back(stride);
            }
            if (longer.empty()) return std::nullopt;
            combinations = std::move(longer);
        }
        const auto found = std::ranges::find_if(combinations, [&](const Shape& strides) { return explains(strides); });
        return found == combinations.end() ? std::nullopt : std::optional(*found);
    }

private:
    void read(std::span<Number> arguments, int64_t offset) const {
        for (const size_t position : positions_) arguments[position] = output_.operands[position].at(offset);
    }

    /// A stride that an engine works out is 0 or a product of extents.
    Shape strides_along(int64_t extent, int64_t step) const {
        if (extent == 1) return {0};
        Shape fitting;
        for (int64_t stride = 0; stride * (extent - 1) < operand_.size(); ++stride) {
            if (stride > 0 && element_count(shape_) % stride != 0) continue;
            const auto fits = [&](int64_t along) {
                const std::span<Number> arguments = output_.arguments_at(along * step);
                read(arguments, along * stride);
                return output_.is_result_of(arguments, along * step);
            };
            if (fits(1) && (extent == 2 || fits(extent - 1))) fitting.push_back(stride);
        }
        return fitting;
    }

    bool explains(const Shape& strides) const {
        const auto offset_of = [&](int64_t index) {
            int64_t offset = 0;
            for (size_t axis = shape_.size(); axis-- > 0; index /= shape_[axis])
                offset += index % shape_[axis] * strides[axis];
            return offset;
        };
        return offset_of(element_count(shape_) - 1) < operand_.size() &&
               output_.is_explained_by(
                   [&](std::span<Number> arguments, int64_t index) { read(arguments, offset_of(index)); });
    }

    const SuspectOutput& output_;
    const Shape& shape_;
    const Tensor& operand_;
    std::vector<size_t> positions_;
};

}  // namespace

Shape right_strides(const Shape& operand, const Shape& output) {
    Shape strides(output.size());
    int64_t step = 1;
    for (size_t depth = 0; depth < output.size(); ++depth) {
        const int64_t extent = extent_from_end(operand, depth);
        strides[output.size() - 1 - depth] = extent == 1 ? 0 : step;
        step *= extent;
    }
    return strides;
}

std::optional<Shape> fit_strides(const SuspectOutput& output, size_t position, bool twins) {
    return StrideFit(output, position, twins).run();
}

}  // namespace bcast
