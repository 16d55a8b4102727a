#include "semantics/op.hpp"

#include <cmath>
#include <functional>

#include "semantics/ops/structure.hpp"
#include "support/error.hpp"

namespace bcast {
namespace {

template <class OnReals, class OnIntegers>
constexpr Scalar scalar(OnReals /*unused*/, OnIntegers /*unused*/) {
    return {
        [](double a, double b) { return static_cast<double>(OnReals()(a, b)); },
        [](WideInteger a, WideInteger b) { return static_cast<WideInteger>(OnIntegers()(a, b)); },
        [](std::span<double> into, const double* other) {
            for (size_t i = 0; i < into.size(); ++i) into[i] = static_cast<double>(OnReals()(into[i], other[i]));
        },
        [](std::span<double> into, const double* other) {
            for (size_t i = 0; i < into.size(); ++i) {
                into[i] =
                    static_cast<double>(OnIntegers()(static_cast<int64_t>(into[i]), static_cast<int64_t>(other[i])));
            }
        },
    };
}

template <class Function>
constexpr Scalar scalar(Function function) {
    return scalar(function, function);
}

template <class Function>
constexpr Scalar on_integers(Function function) {
    return scalar([](double, double) { return NAN; }, function);
}

constexpr auto larger = [](auto a, auto b) { return a < b ? b : a; };
constexpr auto smaller = [](auto a, auto b) { return b < a ? b : a; };
constexpr auto first = [](auto a, auto /*unused*/) { return a; };
constexpr auto leaky = [](auto x, auto slope) { return x >= 0 ? x : x * slope; };
constexpr auto shifted_left = [](auto a, auto b) { return a << b; };
constexpr auto shifted_right = [](auto a, auto b) { return a >> b; };
constexpr auto real_remainder = [](double a, double b) { return std::fmod(a, b); };
constexpr auto floored_remainder = [](auto a, auto b) { return (a % b + b) % b; };
constexpr auto real_power = [](double base, double exponent) { return std::pow(base, exponent); };
constexpr auto integer_power = [](auto base, auto exponent) {
    decltype(base) power = 1;
    for (; exponent > 0; --exponent) power *= base;
    return power;
};

constexpr TypeSet floats = set_of(Type::f16, Type::bf16, Type::f32, Type::f64);
constexpr TypeSet unsigneds = set_of(Type::u8, Type::u16, Type::u32, Type::u64);
constexpr TypeSet integers = unsigneds | set_of(Type::i8, Type::i16, Type::i32, Type::i64);
constexpr TypeSet numbers = floats | integers;
constexpr TypeSet bools = set_of(Type::boolean);
constexpr TypeSet bases = floats | set_of(Type::i32, Type::i64);
constexpr TypeSet slopes = bases | set_of(Type::u32, Type::u64);

constexpr TypeSet quantisable = numbers | set_of(Type::qi8, Type::qu8);

constexpr Broadcast multi = Broadcast::multi;

constexpr Op structured(std::string_view name, std::string_view onnx_name, TypeSet types, int ulps, bool has_parameters,
                        const Structure& (*structure)()) {
    return {name, onnx_name, Form::structured, types, Fill::own, {}, ulps, multi, has_parameters, "", 0, structure};
}

// Types are those of ONNX opset 18. Tolerances are WebNN's, with 2 ULP for Mean.
// clang-format off
constexpr std::array<Op, 32> ops{{
    {"add", "Add", Form::binary, quantisable, Fill::sum, scalar(std::plus()), 1},
    {"sub", "Sub", Form::binary, quantisable, Fill::sum, scalar(std::minus()), 1},
    {"mul", "Mul", Form::binary, quantisable, Fill::product, scalar(std::multiplies()), 1},
    {"div", "Div", Form::binary, numbers, Fill::quotient, scalar(std::divides()), 2},
    {"pow", "Pow", Form::binary, bases, Fill::power, scalar(real_power, integer_power), 32, multi, false, "", numbers},
    {"mod", "Mod", Form::binary, integers, Fill::remainder, on_integers(floored_remainder)},
    {"fmod", "Mod", Form::binary, numbers, Fill::remainder, scalar(real_remainder, std::modulus()), 0, multi, false, "fmod=1"},
    {"max", "Max", Form::variadic, numbers, Fill::largest, scalar(larger)},
    {"min", "Min", Form::variadic, numbers, Fill::smallest, scalar(smaller)},
    {"sum", "Sum", Form::variadic, floats, Fill::sum, scalar(std::plus())},
    {"mean", "Mean", Form::average, floats, Fill::mean, scalar(std::plus()), 2},
    {"equal", "Equal", Form::comparison, numbers | bools, Fill::predicate, scalar(std::equal_to())},
    {"greater", "Greater", Form::comparison, numbers, Fill::predicate, scalar(std::greater())},
    {"less", "Less", Form::comparison, numbers, Fill::predicate, scalar(std::less())},
    {"greater_equal", "GreaterOrEqual", Form::comparison, numbers, Fill::predicate, scalar(std::greater_equal())},
    {"less_equal", "LessOrEqual", Form::comparison, numbers, Fill::predicate, scalar(std::less_equal())},
    {"and", "And", Form::binary, bools, Fill::predicate, on_integers(std::bit_and())},
    {"or", "Or", Form::binary, bools, Fill::predicate, on_integers(std::bit_or())},
    {"xor", "Xor", Form::binary, bools, Fill::predicate, on_integers(std::bit_xor())},
    {"shift_left", "BitShift", Form::binary, unsigneds, Fill::shift_left, on_integers(shifted_left), 0, multi, false, "direction=LEFT"},
    {"shift_right", "BitShift", Form::binary, unsigneds, Fill::shift_right, on_integers(shifted_right), 0, multi, false, "direction=RIGHT"},
    {"bit_and", "BitwiseAnd", Form::binary, integers, Fill::bits, on_integers(std::bit_and())},
    {"bit_or", "BitwiseOr", Form::binary, integers, Fill::bits, on_integers(std::bit_or())},
    {"bit_xor", "BitwiseXor", Form::binary, integers, Fill::bits, on_integers(std::bit_xor())},
    {"where", "Where", Form::selection, numbers | bools, Fill::selection, scalar(first)},
    {"prelu", "PRelu", Form::binary, slopes, Fill::slope, scalar(leaky), 1, Broadcast::uni, true},
    {"expand", "Expand", Form::stretch, numbers | bools, Fill::sum, scalar(first), 0, multi, true},
    structured("matmul", "MatMul", slopes, 1, false, matmul_structure),
    structured("gemm", "Gemm", slopes, 1, true, gemm_structure),
    structured("layer_norm", "LayerNormalization", floats, 64, true, layer_norm_structure),
    structured("rms_norm", "RMSNormalization", floats, 64, true, rms_norm_structure),
    structured("attention", "Attention", floats, 64, false, attention_structure),
}};
// clang-format on

bool takes_any_count(Form form) {
    return form == Form::variadic || form == Form::average;
}

}  // namespace

bool Op::is_arithmetic() const {
    return form == Form::binary && (fill == Fill::sum || fill == Fill::product || fill == Fill::quotient);
}

size_t Op::usual_operands() const {
    if (!is_elementwise()) return structure().most_operands;
    return form == Form::selection ? 3 : 2;
}

size_t Op::min_operands() const {
    if (!is_elementwise()) return structure().least_operands;
    return takes_any_count(form) ? 1 : usual_operands();
}

size_t Op::most_operands() const {
    return takes_any_count(form) ? max_operands : usual_operands();
}

Type Op::main_type() const {
    for (const Type type : {Type::f32, Type::i32, Type::u32}) {
        if (contains(types, type)) return type;
    }
    return Type::boolean;
}

Type Op::operand_type(Type main, size_t position) const {
    if (form == Form::selection && position == 0) return Type::boolean;
    if (form == Form::stretch && position == 1) return Type::i64;
    return main;
}

std::span<const Op> op_table() {
    return ops;
}

const Op& op_named(std::string_view name) {
    return require_named(ops, "op", name);
}

}  // namespace bcast
