#include "semantics/reference.hpp"

#include <algorithm>

namespace bcast {

bool Computation::on_integers() const {
    return std::ranges::none_of(operands, [](const Tensor& operand) { return is_float(operand.type); });
}

Computation copy_of(const Tensor& result) {
    return {&op_named("expand"), {result}, result.type, result.shape};
}

std::vector<Number> arguments_at(const Computation& computation, int64_t index) {
    std::vector<Number> arguments;
    arguments.reserve(computation.operands.size());
    for (const Tensor& operand : computation.data_operands()) {
        arguments.push_back(operand.at(source_index(operand.shape, computation.shape, index)));
    }
    return arguments;
}

Number result_of(const Computation& computation, std::span<const Number> arguments) {
    const Op& op = *computation.op;
    if (op.form == Form::selection) return arguments[0] != 0 ? arguments[1] : arguments[2];
    Number result = arguments[0];
    for (const Number next : arguments.subspan(1)) {
        result = computation.on_integers() ? static_cast<Number>(op.scalar.integer(static_cast<WideInteger>(result),
                                                                                   static_cast<WideInteger>(next)))
                                           : op.scalar.real(static_cast<double>(result), static_cast<double>(next));
    }
    if (op.form == Form::average) result = static_cast<double>(result) / static_cast<double>(arguments.size());
    return rounded(computation.type, result);
}

Number reference_at(const Computation& computation, int64_t index) {
    return result_of(computation, arguments_at(computation, index));
}

Tensor reference(const Computation& computation) {
    Tensor result = Tensor::allocate(computation.type, computation.shape);
    for (int64_t index = 0; index < result.size(); ++index) result.set(index, reference_at(computation, index));
    return result;
}

}  // namespace bcast
