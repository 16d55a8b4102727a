#include "generators/model/npy_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "support/error.hpp"
#include "support/text.hpp"

namespace bcast {
namespace {

/// What follows a key of the header, from just after `open` up to `close`.
std::string_view entry_in(std::string_view header, std::string_view key, char open, char close) {
    const size_t name = header.find(key);
    const size_t first = name == std::string_view::npos ? name : header.find(open, name + key.size());
    return first == std::string_view::npos ? ""
                                           : trim(header.substr(first + 1, header.find(close, first + 1) - first - 1));
}

const TypeInfo* type_described(std::string_view code) {
    for (const TypeInfo& type : plain_types) {
        const char kind = type.type == Type::boolean ? 'b'
                          : is_float(type.type)      ? 'f'
                          : has_sign(type.type)      ? 'i'
                                                     : 'u';
        if (!code.empty() && code.substr(1) == fmt::format("{}{}", kind, type.bytes)) return &type;
    }
    return nullptr;
}

int64_t column_major_index(const Shape& shape, int64_t index) {
    int64_t source = 0;
    for (auto extent = shape.rbegin(); extent != shape.rend(); index /= *extent++)
        source = source * *extent + index % *extent;
    return source;
}

}  // namespace

Tensor read_npy(const Path& file) {
    const std::string bytes = read_bytes(file);
    const auto refusal = [&](std::string_view why) { return InputError(fmt::format("{} {}", file.string(), why)); };
    if (bytes.starts_with("PK")) throw refusal("is an archive; save each array by itself, with numpy.save");
    if (!bytes.starts_with("\x93NUMPY") || bytes.size() < 12) throw refusal("is not a .npy file");
    const size_t start = bytes[6] == 1 ? 10 : 12;
    uint32_t length = 0;
    std::memcpy(&length, &bytes[8], start - 8);
    const std::string_view header = std::string_view(bytes).substr(start, length);
    const std::string_view code = entry_in(header, "'descr':", '\'', '\'');
    const TypeInfo* type = type_described(code);
    if (type == nullptr) throw refusal(fmt::format("holds '{}', and no plain numbers", one_line(code, 20)));
    Shape shape;
    for (const std::string_view word : split(entry_in(header, "'shape':", '(', ')'), ',')) {
        if (!trim(word).empty()) shape.push_back(std::max<int64_t>(parse_integer(trim(word)).value_or(0), 0));
    }
    require_within_limits(shape);
    const std::string_view data = std::string_view(bytes).substr(start + header.size());
    if (std::ssize(data) != element_count(shape) * type->bytes) throw refusal("is truncated or damaged");
    const bool is_column_major = entry_in(header, "'fortran_order'", ':', ',') == "True";
    Tensor tensor = Tensor::allocate(type->type, shape);
    for (int64_t i = 0, size = tensor.size(); i < size; ++i) {
        std::byte* element = tensor.data.get() + i * type->bytes;
        std::memcpy(element, &data[(is_column_major ? column_major_index(shape, i) : i) * type->bytes], type->bytes);
        if (code[0] == '>') std::reverse(element, element + type->bytes);
    }
    return tensor;
}

}  // namespace bcast
