#pragma once

#include <span>
#include <vector>

#include "semantics/op.hpp"
#include "semantics/tensor.hpp"

namespace bcast {

/// An op applied to operands whose shapes are compatible.
struct Computation {
    const Op* op = nullptr;
    std::vector<Tensor> operands;
    Type type = Type::f32;  ///< Of the result.
    Shape shape;            ///< Of the result.

    /// The operands that hold values: not the one that only gives Expand its shape.
    std::span<const Tensor> data_operands() const {
        return {operands.data(), op->form == Form::stretch ? 1 : operands.size()};
    }
    bool on_integers() const;
};

/// One that yields this tensor, for a result that was worked out in some other way.
Computation copy_of(const Tensor& result);

/// The value of each operand that goes into element `index` of the result.
std::vector<Number> arguments_at(const Computation& computation, int64_t index);

Number result_of(const Computation& computation, std::span<const Number> arguments);

/// The reference: one element at a time, with no shortcuts.
Number reference_at(const Computation& computation, int64_t index);
Tensor reference(const Computation& computation);

}  // namespace bcast
