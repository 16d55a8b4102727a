#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

namespace bcast {

enum class Type : uint8_t { f16, bf16, f32, f64, i8, i16, i32, i64, u8, u16, u32, u64, boolean, qi8, qu8 };

enum class TypeKind : uint8_t { floating, signed_integer, unsigned_integer, boolean, quantised };

struct TypeInfo {
    Type type;
    std::string_view name;
    TypeKind kind;
    int bytes;
    int digits;     ///< Binary digits of a significand or magnitude.
    int onnx_code;  ///< TensorProto.DataType
};

inline constexpr std::array<TypeInfo, 15> type_table{{
    {Type::f16, "f16", TypeKind::floating, 2, 11, 10},
    {Type::bf16, "bf16", TypeKind::floating, 2, 8, 16},
    {Type::f32, "f32", TypeKind::floating, 4, 24, 1},
    {Type::f64, "f64", TypeKind::floating, 8, 53, 11},
    {Type::i8, "i8", TypeKind::signed_integer, 1, 7, 3},
    {Type::i16, "i16", TypeKind::signed_integer, 2, 15, 5},
    {Type::i32, "i32", TypeKind::signed_integer, 4, 31, 6},
    {Type::i64, "i64", TypeKind::signed_integer, 8, 63, 7},
    {Type::u8, "u8", TypeKind::unsigned_integer, 1, 8, 2},
    {Type::u16, "u16", TypeKind::unsigned_integer, 2, 16, 4},
    {Type::u32, "u32", TypeKind::unsigned_integer, 4, 32, 12},
    {Type::u64, "u64", TypeKind::unsigned_integer, 8, 64, 13},
    {Type::boolean, "bool", TypeKind::boolean, 1, 1, 9},
    {Type::qi8, "qi8", TypeKind::quantised, 1, 7, 3},
    {Type::qu8, "qu8", TypeKind::quantised, 1, 8, 2},
}};

/// Those that a tensor can have.
inline constexpr std::span<const TypeInfo> plain_types(type_table.data(), 13);

constexpr const TypeInfo& info(Type type) {
    return type_table[static_cast<size_t>(type)];
}
constexpr bool is_float(Type type) {
    return info(type).kind == TypeKind::floating;
}
constexpr bool is_quantised(Type type) {
    return info(type).kind == TypeKind::quantised;
}
/// What the inputs and the output of a graph hold. A quantised type is only inside it.
constexpr Type carrier_of(Type type) {
    return is_quantised(type) ? Type::f32 : type;
}
constexpr bool has_sign(Type type) {
    return is_float(type) || info(type).kind == TypeKind::signed_integer;
}

constexpr const TypeInfo* find_onnx_type(int code) {
    for (const TypeInfo& row : plain_types) {
        if (row.onnx_code == code) return &row;
    }
    return nullptr;
}

/// One bit a type.
using TypeSet = uint16_t;

template <class... Types>
constexpr TypeSet set_of(Types... types) {
    return static_cast<TypeSet>(((1U << static_cast<unsigned>(types)) | ...));
}

constexpr bool contains(TypeSet set, Type type) {
    return (set & set_of(type)) != 0;
}

}  // namespace bcast
