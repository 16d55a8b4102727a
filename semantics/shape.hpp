#pragma once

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
