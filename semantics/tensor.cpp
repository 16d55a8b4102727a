#include "semantics/tensor.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <array>

namespace bcast {
namespace {

/// Calls `visit` with `data` as a pointer to the C++ type of its elements.
template <class Visitor>
auto with_elements(Type type, void* data, Visitor visit) {
    switch (type) {
            // clang-format off
        case Type::f16: return visit(static_cast<Eigen::half*>(data));
        case Type::bf16: return visit(static_cast<Eigen::bfloat16*>(data));
        case Type::f32: return visit(static_cast<float*>(data));
        case Type::f64: return visit(static_cast<double*>(data));
        case Type::i8: return visit(static_cast<int8_t*>(data));
        case Type::i16: return visit(static_cast<int16_t*>(data));
        case Type::i32: return visit(static_cast<int32_t*>(data));
        case Type::i64: return visit(static_cast<int64_t*>(data));
        case Type::u16: return visit(static_cast<uint16_t*>(data));
        case Type::u32: return visit(static_cast<uint32_t*>(data));
        case Type::u64: return visit(static_cast<uint64_t*>(data));
        case Type::u8:
        case Type::qi8:
        case Type::qu8:
        case Type::boolean: break;
            // clang-format on
    }
    return visit(static_cast<uint8_t*>(data));
}

/// Eigen's 16-bit floats convert through float.
template <class To, class From>
To convert(From value) {
    if constexpr (std::is_class_v<To> || std::is_class_v<From>) {
        return static_cast<To>(static_cast<float>(value));
    } else {
        return static_cast<To>(value);
    }
}

}  // namespace

Tensor Tensor::allocate(Type type, Shape shape) {
    const auto size = static_cast<size_t>(element_count(shape) * info(type).bytes);
    // Not make_shared: it would align the bytes for std::byte only.
    return {type, std::move(shape), std::shared_ptr<std::byte[]>(new std::byte[size])};
}

Tensor Tensor::view(Type type, Shape shape, const void* data) {
    auto* bytes = static_cast<std::byte*>(const_cast<void*>(data));
    return {type, std::move(shape), std::shared_ptr<std::byte[]>(std::shared_ptr<void>(), bytes)};
}

Number Tensor::at(int64_t index) const {
    return with_elements(type, data.get(), [&](auto* elements) { return convert<Number>(elements[index]); });
}

void Tensor::set(int64_t index, Number value) const {
    with_elements(type, data.get(), [&]<class T>(T* elements) { elements[index] = convert<T>(value); });
}

void Tensor::read(int64_t first, std::span<double> values) const {
    with_elements(type, data.get(), [&](const auto* elements) {
        elements += first;
        for (size_t i = 0; i < values.size(); ++i) values[i] = convert<double>(elements[i]);
    });
}

void Tensor::write(int64_t first, std::span<const double> values) const {
    with_elements(type, data.get(), [&]<class T>(T* elements) {
        elements += first;
        for (size_t i = 0; i < values.size(); ++i) elements[i] = convert<T>(values[i]);
    });
}

Tensor Tensor::converted(Type other) const {
    if (other == type) return *this;
    Tensor result = allocate(other, shape);
    const int64_t count = size();
    if (info(type).digits > info(Type::f64).digits) {
        for (int64_t i = 0; i < count; ++i) result.set(i, at(i));
        return result;
    }
    std::array<double, 512> buffer;
    for (int64_t first = 0; first < count; first += std::ssize(buffer)) {
        const std::span values(buffer.data(), std::min(std::ssize(buffer), count - first));
        read(first, values);
        result.write(first, values);
    }
    return result;
}

Tensor scalar_of(Type type, Number value) {
    return tabulate(type, {}, [&](int64_t) { return value; });
}

Tensor integers_of(const std::vector<int64_t>& values) {
    return tabulate(Type::i64, {std::ssize(values)}, [&](int64_t index) { return values[index]; });
}

Number rounded(Type type, Number value) {
    return with_elements(type, nullptr, [&]<class T>(T*) { return convert<Number>(convert<T>(value)); });
}

void round_all(Type type, std::span<double> values) {
    with_elements(type, nullptr, [&]<class T>(T*) {
        for (double& value : values) value = convert<double>(convert<T>(value));
    });
}

}  // namespace bcast
