#pragma once

#include <cstddef>
#include <limits>
#include <memory>
#include <span>

#include "semantics/shape.hpp"
#include "semantics/type.hpp"

namespace bcast {

/// Holds every value of every type exactly.
using Number = long double;
static_assert(std::numeric_limits<Number>::digits >= 64);

/// Fills memory that nobody should read. In no type is it a value that a case uses much, and as a bool it is neither
/// 0 nor 1.
constexpr std::byte poison{0xF7};

/// Dense row-major elements. Copies share them.
struct Tensor {
    Type type = Type::f32;
    Shape shape;
    std::shared_ptr<std::byte[]> data;

    static Tensor allocate(Type type, Shape shape);
    /// Borrows memory that someone else keeps alive.
    static Tensor view(Type type, Shape shape, const void* data);

    int64_t size() const { return element_count(shape); }
    std::span<std::byte> bytes() const { return {data.get(), static_cast<size_t>(size() * info(type).bytes)}; }

    Number at(int64_t index) const;
    /// Floats are rounded to nearest, and integers toward zero.
    void set(int64_t index, Number value) const;

    /// Runs of elements as doubles, which is exact below 2^53.
    void read(int64_t first, std::span<double> values) const;
    void write(int64_t first, std::span<const double> values) const;

    Tensor converted(Type other) const;
};

template <class Function>
Tensor tabulate(Type type, Shape shape, Function value_at) {
    Tensor tensor = Tensor::allocate(type, std::move(shape));
    const int64_t size = tensor.size();
    for (int64_t index = 0; index < size; ++index) tensor.set(index, static_cast<Number>(value_at(index)));
    return tensor;
}

Tensor scalar_of(Type type, Number value);

/// A vector of i64, as ONNX takes extents and axes.
Tensor integers_of(const std::vector<int64_t>& values);

/// The value that an element of `type` would hold.
Number rounded(Type type, Number value);
void round_all(Type type, std::span<double> values);

}  // namespace bcast
