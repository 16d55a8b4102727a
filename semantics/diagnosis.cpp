#include "semantics/diagnosis.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace bcast {
namespace {

/// Searching further would find matches by chance.
constexpr int64_t largest_searched = 4096;
constexpr int64_t elements_sampled = 64;

bool is_poison(const Tensor& tensor, int64_t index) {
    const size_t width = info(tensor.type).bytes;
    const auto bytes = tensor.bytes().subspan(index * width, width);
    // One byte of poison is also an ordinary i8 or u8.
    const bool telling = width > 1 || tensor.type == Type::boolean;
    return telling && std::all_of(bytes.begin(), bytes.end(), [](std::byte each) { return each == poison; });
}

bool gives(const Trial& trial, std::span<const Number> arguments, Number actual) {
    const Computation& computation = *trial.expected;
    const Number value = result_of(computation, arguments);
    return std::abs(value - actual) <= trial.tolerance.around(value);
}

/// Whether the leading elements are all what `change` to the arguments would give.
template <class Change>
bool explains_all(const Trial& trial, const Tensor& actual, Change change) {
    for (int64_t index = 0; index < std::min(actual.size(), elements_sampled); ++index) {
        std::vector<Number> arguments = arguments_at(*trial.expected, index);
        change(arguments);
        if (!gives(trial, arguments, actual.at(index))) return false;
    }
    return true;
}

/// Whether the operands may trade places without leaving the op's domain.
bool can_swap(const Computation& computation) {
    const Fill fill = computation.op->fill;
    if (computation.op->form != Form::binary || computation.operands.size() != 2) return false;
    return is_float(computation.type) || (has_sign(computation.type) && (fill == Fill::sum || fill == Fill::quotient));
}

std::string misread_element(const Trial& trial, const Tensor& actual, int64_t index) {
    const Computation& computation = *trial.expected;
    std::string found;
    for (size_t position = 0; position < computation.data_operands().size(); ++position) {
        const Tensor& operand = computation.operands[position];
        if (operand.size() > largest_searched) return {};
        std::vector<Number> arguments = arguments_at(computation, index);
        for (int64_t other = 0; other < operand.size(); ++other) {
            arguments[position] = operand.at(other);
            if (!gives(trial, arguments, actual.at(index))) continue;
            if (!found.empty()) return {};
            found = fmt::format("read {0}{1}, should read {0}{2}", operand_letter(position),
                                position_text(operand.shape, other),
                                position_text(operand.shape, source_index(operand.shape, computation.shape, index)));
        }
    }
    return found;
}

}  // namespace

std::string diagnose(const Trial& trial, const Tensor& actual, int64_t index) {
    const Computation& computation = *trial.expected;
    // Ops that copy an operand can also copy poison from beside it.
    if (is_poison(actual, index)) return "never written, or read out of bounds";
    // Narrow types have too few values to tell mistakes apart, and a later node hides the operands.
    if (info(computation.type).bytes < 4 || trial.item->has("after") || trial.item->has("chain")) return {};
    if (can_swap(computation) &&
        explains_all(trial, actual, [](auto& arguments) { std::swap(arguments[0], arguments[1]); })) {
        return "operands swapped";
    }
    const bool adds = computation.op->fill == Fill::sum && computation.data_operands().size() > 1;
    for (size_t position = 0; adds && position < computation.operands.size(); ++position) {
        if (explains_all(trial, actual, [&](auto& arguments) { arguments[position] = 0; })) {
            return fmt::format("operand {} left out", operand_letter(position));
        }
    }
    return misread_element(trial, actual, index);
}

}  // namespace bcast
