#include "semantics/suspect_output.hpp"

#include <cmath>

namespace bcast {
namespace {

constexpr int64_t spread_elements = 24;

}  // namespace

SuspectOutput::SuspectOutput(const Trial& judged, const Tensor& actual, std::span<const int64_t> wrong_elements)
    : trial(judged),
      subject(judged.subject ? *judged.subject : *judged.expected),
      operands(subject.data_operands().begin(), subject.data_operands().end()),
      actual_(actual) {
    const std::string_view after = trial.subject ? trial.item->key("after") : "";
    if (after == "add" || after == "mul") operands.push_back(trial.expected->operands[1]);
    const int64_t size = element_count(subject.shape);
    if (after == "concat") slab_ = subject.shape.size() > 1 ? size / subject.shape[0] : size;
    for (const int64_t index : wrong_elements) {
        if (slab_ > 0 && index / slab_ % 2 == 0) {
            wrong.clear();
            return;
        }
        wrong.push_back(slab_ > 0 ? index / slab_ / 2 * slab_ + index % slab_ : index);
    }
    sample = wrong;
    const int64_t count = std::min(size, spread_elements);
    for (int64_t i = 0; i < count; ++i) sample.push_back(size - 1 - i * (size / count));
    arguments_.resize(operands.size());
}

Number SuspectOutput::actual_at(int64_t index) const {
    return actual_.at(slab_ > 0 ? (index / slab_ * 2 + 1) * slab_ + index % slab_ : index);
}

std::span<Number> SuspectOutput::arguments_at(int64_t index) const {
    for (size_t i = 0; i < operands.size(); ++i)
        arguments_[i] = operands[i].at(source_index(operands[i].shape, subject.shape, index));
    return arguments_;
}

Number SuspectOutput::result_from(std::span<const Number> arguments) const {
    const size_t own = subject.data_operands().size();
    const Number result = result_of(subject, arguments.first(own));
    if (!trial.subject || slab_ > 0) return result;
    return result_of(*trial.expected, std::array{result, own < arguments.size() ? arguments[own] : 0});
}

bool SuspectOutput::is_result_of(std::span<const Number> arguments, int64_t index) const {
    const Number value = result_from(arguments);
    // An engine that computes f64 in f32 can misread as well, and that must show through.
    const Number slack = subject.type == Type::f64 ? std::ldexp(std::max<Number>(std::abs(value), 4), -21) : 0;
    return std::abs(value - actual_at(index)) <= std::max(trial.tolerance.around(value), slack);
}

}  // namespace bcast
