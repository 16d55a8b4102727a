#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace bcast {

/// Extents, outermost first. Empty for a scalar.
using Shape = std::vector<int64_t>;

constexpr size_t max_rank = 32;
constexpr int64_t max_elements = int64_t{1} << 40;

enum class Broadcast : uint8_t {
    multi,  ///< ONNX multidirectional: any operand may be stretched.
    uni,    ///< ONNX unidirectional: the first operand has the output's shape.
    tile,   ///< As `uni`, but an extent may be any divisor of the first operand's, and is repeated.
};

int64_t element_count(const Shape& shape);

/// Throws InputError past `max_rank` or `max_elements`. Zero extents count as 1, since strides still multiply.
void require_within_limits(const Shape& shape);

/// The extent `depth` axes out from the innermost; 1 where the shape has no such axis.
inline int64_t extent_from_end(const Shape& shape, size_t depth) {
    return depth < shape.size() ? shape[shape.size() - 1 - depth] : 1;
}

/// The axes from `first` up to `end`.
inline Shape axes_of(const Shape& shape, size_t first, size_t end = max_rank + 1) {
    end = std::min(end, shape.size());
    return {shape.begin() + static_cast<ptrdiff_t>(std::min(first, end)), shape.begin() + static_cast<ptrdiff_t>(end)};
}

/// At most so many axes, the innermost.
inline Shape innermost_axes(const Shape& shape, size_t count) {
    return axes_of(shape, shape.size() - std::min(count, shape.size()));
}

/// On each axis, the first extent other than 1. For compatible shapes, that is what they broadcast to.
Shape first_long_extents(const std::vector<Shape>& shapes);

/// The shape of the result, or nothing if `rule` does not allow these two together.
std::optional<Shape> broadcast(Broadcast rule, const Shape& first, const Shape& second);

/// Which element of an operand goes into element `index` of the output.
int64_t source_index(const Shape& operand, const Shape& output, int64_t index);

/// "3x1x4" or "scalar"
std::string to_text(const Shape& shape);
Shape parse_shape(std::string_view text);

/// "[1,0,2]"
std::string position_text(const Shape& shape, int64_t index);

}  // namespace bcast
