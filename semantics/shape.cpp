#include "semantics/shape.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "support/error.hpp"
#include "support/text.hpp"

namespace bcast {

int64_t element_count(const Shape& shape) {
    int64_t count = 1;
    for (const int64_t extent : shape) count *= extent;
    return count;
}

void require_within_limits(const Shape& shape) {
    if (shape.size() > max_rank)
        throw InputError(fmt::format("rank {} is past the limit of {}", shape.size(), max_rank));
    int64_t room = max_elements;
    for (const int64_t extent : shape) {
        if (extent > room) throw InputError(fmt::format("{} is past the limit of 2^40 elements", to_text(shape)));
        if (extent > 1) room /= extent;
    }
}

Shape first_long_extents(const std::vector<Shape>& shapes) {
    Shape output;
    int64_t room = max_elements;
    for (const Shape& shape : shapes) {
        if (shape.size() > output.size()) output.insert(output.begin(), shape.size() - output.size(), 1);
        for (size_t depth = 0; depth < shape.size(); ++depth) {
            int64_t& extent = output[output.size() - 1 - depth];
            if (extent != 1) continue;
            extent = std::min(room, extent_from_end(shape, depth));
            room /= std::max<int64_t>(extent, 1);
        }
    }
    return output;
}

std::optional<Shape> broadcast(Broadcast rule, const Shape& first, const Shape& second) {
    if (rule != Broadcast::multi && second.size() > first.size()) return std::nullopt;
    Shape output(std::max(first.size(), second.size()));
    for (size_t depth = 0; depth < output.size(); ++depth) {
        const int64_t a = extent_from_end(first, depth);
        const int64_t b = extent_from_end(second, depth);
        const bool first_is_stretched = rule == Broadcast::multi && a == 1;
        const bool second_fits = a == b || b == 1 || (rule == Broadcast::tile && b != 0 && a % b == 0);
        if (!first_is_stretched && !second_fits) return std::nullopt;
        output[output.size() - 1 - depth] = first_is_stretched ? b : a;
    }
    return output;
}

int64_t source_index(const Shape& operand, const Shape& output, int64_t index) {
    int64_t source = 0;
    int64_t stride = 1;
    for (size_t depth = 0; depth < operand.size(); ++depth) {
        const int64_t coordinate = index % extent_from_end(output, depth);
        const int64_t extent = extent_from_end(operand, depth);
        source += coordinate % extent * stride;  // Stretching is tiling by an extent of 1.
        stride *= extent;
        index /= extent_from_end(output, depth);
    }
    return source;
}

std::string to_text(const Shape& shape) {
    if (shape.empty()) return "scalar";
    std::string text;
    for (const int64_t extent : shape) {
        if (!text.empty()) text += 'x';
        const fmt::format_int digits(extent);
        text.append(digits.data(), digits.size());
    }
    return text;
}

Shape parse_shape(std::string_view text) {
    Shape shape;
    if (text == "scalar") return shape;
    const auto parts = split(text, 'x');
    shape.reserve(parts.size());
    for (const std::string_view part : parts) {
        const auto extent = parse_integer(part);
        if (!extent || part.starts_with('-')) {
            throw InputError(fmt::format("'{}' is not a shape such as 3x1x4 or scalar", one_line(text, 80)));
        }
        shape.push_back(*extent);
    }
    require_within_limits(shape);
    return shape;
}

std::string position_text(const Shape& shape, int64_t index) {
    Shape position(shape.size());
    for (size_t axis = shape.size(); axis-- > 0;) {
        position[axis] = index % shape[axis];
        index /= shape[axis];
    }
    return fmt::format("[{}]", fmt::join(position, ","));
}

}  // namespace bcast
