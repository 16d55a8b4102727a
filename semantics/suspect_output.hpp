#pragma once

#include <algorithm>

#include "semantics/trial.hpp"

namespace bcast {

/// A wrong output, with the means to ask whether some mistake would give it. Indices are those of the node under test,
/// whatever node follows it.
class SuspectOutput {
public:
    SuspectOutput(const Trial& judged, const Tensor& actual, std::span<const int64_t> wrong_elements);

    const Trial& trial;
    const Computation& subject;
    std::vector<Tensor> operands;  ///< Those of the node, and then that of an Add or Mul after it.
    std::vector<int64_t> wrong;    ///< Empty if the fault lies in what a Concat joins to the node's result.
    std::vector<int64_t> sample;   ///< The wrong elements, and then others from all over.

    Number actual_at(int64_t index) const;

    /// The value of each operand that should go into an element. They last until the next call.
    std::span<Number> arguments_at(int64_t index) const;

    Number result_from(std::span<const Number> arguments) const;
    bool is_result_of(std::span<const Number> arguments, int64_t index) const;

    /// Whether each element of the sample is what it would be after `change(arguments, index)`.
    template <class Change>
    bool is_explained_by(Change change) const {
        return std::ranges::all_of(sample, [&](int64_t index) {
            const std::span<Number> arguments = arguments_at(index);
            change(arguments, index);
            return is_result_of(arguments, index);
        });
    }

private:
    const Tensor& actual_;
    int64_t slab_ = 0;  ///< After a Concat, the elements that its inputs give in turn.
    mutable std::vector<Number> arguments_;
};

}  // namespace bcast
