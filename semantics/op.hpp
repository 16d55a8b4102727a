#pragma once

#include <span>
#include <string_view>

#include "semantics/shape.hpp"
#include "semantics/type.hpp"

namespace bcast {

constexpr size_t max_operands = 16;

/// Holds both i64 and u64.
__extension__ using WideInteger = __int128;

/// How an op's operands become its result.
enum class Form : uint8_t {
    binary,      ///< scalar(a, b)
    comparison,  ///< scalar(a, b) as a bool
    variadic,    ///< scalar folded from the left over one or more operands
    average,     ///< as variadic, divided by the number of operands
    selection,   ///< a ? b : c
    stretch,     ///< a; the second operand only gives a shape
    structured,  ///< not elementwise: see `Op::structure`
};

/// Which operand values are both defined for an op and show a wrongly read element.
enum class Fill : uint8_t {
    sum,
    mean,
    product,
    quotient,
    remainder,
    power,
    largest,
    smallest,
    predicate,
    bits,
    shift_left,
    shift_right,
    selection,
    slope,
    own  ///< The op's structure gives the ranges.
};

/// One function of two values, in each form that the references call it.
struct Scalar {
    double (*real)(double, double);
    WideInteger (*integer)(WideInteger, WideInteger);
    void (*real_run)(std::span<double> into, const double* other);
    void (*integer_run)(std::span<double> into, const double* other);
};

class Structure;

struct Op {
    std::string_view name;
    std::string_view onnx_name;
    Form form;
    TypeSet types;
    Fill fill;
    Scalar scalar;
    int ulps = 0;  ///< Allowed error of a floating-point result.
    Broadcast rule = Broadcast::multi;
    bool has_parameter = false;                 ///< Real models hold the operands after the first as constants.
    std::string_view onnx_attribute = {};       ///< "name=value"
    TypeSet onnx_second_types = 0;              ///< Further types that ONNX allows the second operand.
    const Structure& (*structure)() = nullptr;  ///< For an op that is not elementwise.

    bool is_elementwise() const { return structure == nullptr; }
    /// Add, Sub, Mul or Div.
    bool is_arithmetic() const;
    size_t min_operands() const;
    size_t most_operands() const;
    /// The operand count of the control case.
    size_t usual_operands() const;
    Type main_type() const;
    /// The type of operand `position` when a case id does not give one.
    Type operand_type(Type main, size_t position) const;
    Type output_type(Type main) const { return form == Form::comparison ? Type::boolean : carrier_of(main); }
};

std::span<const Op> op_table();
const Op& op_named(std::string_view name);

/// In `op_table()`.
inline size_t position_of(const Op& op) {
    return &op - op_table().data();
}

}  // namespace bcast
