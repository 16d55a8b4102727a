#include "semantics/diagnosis.hpp"

#include <fmt/format.h>

#include <cmath>

#include "semantics/cause.hpp"
#include "semantics/stride_fit.hpp"

namespace bcast {
namespace {

/// Searching further would find matches by chance.
constexpr int64_t largest_searched = 4096;
constexpr size_t elements_searched = 4;

using Finding = std::optional<Diagnosis>;

bool is_poison(const Tensor& tensor, int64_t index) {
    const size_t width = info(tensor.type).bytes;
    const auto bytes = tensor.bytes().subspan(index * width, width);
    // One byte of poison is also an ordinary i8 or u8.
    const bool telling = width > 1 || tensor.type == Type::boolean;
    return telling && std::ranges::all_of(bytes, [](std::byte each) { return each == poison; });
}

Number narrowed(Type narrower, Number value) {
    return is_float(narrower) ? rounded(narrower, value) : static_cast<int32_t>(static_cast<WideInteger>(value));
}

/// Whether an element is what the op gives on arguments that lost digits.
bool is_right_in(Type narrower, const SuspectOutput& output, int64_t index) {
    const std::span<Number> arguments = output.arguments_at(index);
    Number largest = 0;
    for (Number& argument : arguments) largest = std::max(largest, std::abs(argument = narrowed(narrower, argument)));
    const Op& op = *output.subject.op;
    if ((op.fill == Fill::quotient || op.fill == Fill::remainder) && arguments[1] == 0) return true;
    const Number value = output.result_from(arguments);
    const Number actual = output.actual_at(index);
    if (output.subject.type == Type::boolean) return value == actual;
    if (!is_float(narrower)) return narrowed(narrower, value) == narrowed(narrower, actual);
    // A misread element can be near the right value too, but it has digits that the narrower type lacks.
    if (rounded(narrower, actual) != actual) return output.is_result_of(arguments, index);
    const bool may_cancel = op.fill == Fill::sum || op.fill == Fill::remainder || output.trial.item->has_neighbours();
    const Tolerance tolerance{narrower, output.trial.tolerance.ulps + 2,
                              may_cancel && info(narrower).bytes > 2 ? static_cast<double>(largest) : 0};
    return std::abs(value - actual) <=
           tolerance.around(value) + (op.fill == Fill::quotient && !is_float(output.subject.type) ? 1 : 0);
}

Finding lost_precision(const SuspectOutput& output) {
    const Case& item = *output.trial.item;
    const Type type = item.type();
    for (const Type narrower : {Type::f64, Type::f32, Type::i32, Type::f16, Type::bf16}) {
        const bool loses_digits =
            is_float(type)
                ? is_float(narrower) && info(narrower).digits < info(type).digits && info(type).bytes > 2
                : item.has("beyond") && info(narrower).bytes > 2 && item.number("beyond") >= info(narrower).digits;
        const auto is_right = [&](int64_t index) { return is_right_in(narrower, output, index); };
        if (loses_digits && std::ranges::all_of(output.sample, is_right))
            return {{make_cause(CauseKind::precision, info(narrower).name),
                     fmt::format("right if computed in {}", info(narrower).name)}};
    }
    return std::nullopt;
}

/// Whether the operands may trade places without leaving the op's domain.
bool can_swap(const Computation& computation) {
    const Fill fill = computation.op->fill;
    if (computation.op->form != Form::binary || computation.operands.size() != 2) return false;
    return is_float(computation.type) || (has_sign(computation.type) && (fill == Fill::sum || fill == Fill::quotient));
}

Finding misplaced_operand(const SuspectOutput& output) {
    if (can_swap(output.subject) &&
        output.is_explained_by([](auto arguments, int64_t) { std::swap(arguments[0], arguments[1]); }))
        return {{make_cause(CauseKind::swapped), "operands swapped"}};
    const size_t count = output.subject.data_operands().size();
    for (size_t position = 0; output.subject.op->fill == Fill::sum && count > 1 && position < count; ++position) {
        const std::string letter(1, operand_letter(position));
        if (output.is_explained_by([&](auto arguments, int64_t) { arguments[position] = 0; }))
            return {{make_cause(CauseKind::left_out, letter), "operand " + letter + " left out"}};
    }
    return std::nullopt;
}

Finding wrong_arithmetic(const SuspectOutput& output) {
    const auto right_at = [&](int64_t index) { return output.result_from(output.arguments_at(index)); };
    const auto holds_everywhere = [&](auto test) {
        return std::ranges::all_of(output.sample,
                                   [&](int64_t index) { return test(right_at(index), output.actual_at(index)); });
    };
    const Number right = right_at(output.wrong.front());
    const Number actual = output.actual_at(output.wrong.front());
    const bool whole = !is_float(output.subject.type);
    if (whole && actual != std::trunc(actual) &&
        holds_everywhere([](Number one, Number other) { return std::abs(one - other) < 1; }))
        return {{make_cause(CauseKind::untruncated), "not truncated"}};
    // Any one value is some multiple of the right one.
    if (holds_everywhere([&](Number one, Number /*unused*/) { return one == right; })) return std::nullopt;
    const Number slack = whole ? 0 : std::ldexp(16.0L, -std::min(info(output.subject.type).digits, 24));
    const auto is_near = [&](Number one, Number other) {
        return std::abs(one - other) <= slack * std::max(std::abs(one), std::abs(other));
    };
    // An operand of one element that is misread scales a product too.
    const auto is_single = [](const Tensor& operand) { return operand.size() == 1; };
    if (actual != 0 && std::ranges::none_of(output.operands, is_single) &&
        holds_everywhere([&](Number one, Number other) { return is_near(one * actual, other * right); })) {
        const std::string factor = fmt::format("{:.4g}", static_cast<double>(actual / right));
        return {{make_cause(CauseKind::scaled, factor), "all scaled by " + factor}};
    }
    // Beside a huge value, such as poison, any two right ones are alike.
    if (whole && std::abs(actual) < 0x1p64L &&
        holds_everywhere([&](Number one, Number other) { return is_near(one + actual, other + right); })) {
        const std::string amount = fmt::format("{:.4g}", static_cast<double>(actual - right));
        return {{make_cause(CauseKind::offset, amount), "all off by " + amount}};
    }
    return std::nullopt;
}

struct Misread {
    size_t position;
    int64_t element;
};

/// The other elements of operands that would give element `index`, up to two.
std::vector<Misread> misreads_at(const SuspectOutput& output, int64_t index) {
    std::vector<Misread> found;
    for (size_t position = 0; position < output.subject.data_operands().size(); ++position) {
        const std::span<Number> arguments = output.arguments_at(index);
        for (int64_t other = 0; other < output.operands[position].size() && found.size() < 2; ++other) {
            arguments[position] = output.operands[position].at(other);
            if (output.is_result_of(arguments, index)) found.push_back({position, other});
        }
    }
    return found;
}

Finding misread_operand(const SuspectOutput& output) {
    const auto is_large = [](const Tensor& operand) { return operand.size() > largest_searched; };
    if (std::ranges::any_of(output.operands, is_large)) return std::nullopt;
    const Shape& shape = output.subject.shape;
    const std::vector<Misread> first = misreads_at(output, output.wrong.front());
    const bool is_telling = info(output.subject.type).bytes >= 4;
    std::string words;
    if (first.size() == 1 && is_telling) {
        const Shape& operand = output.operands[first[0].position].shape;
        words = fmt::format("read {0}{1}, should read {0}{2}", operand_letter(first[0].position),
                            position_text(operand, first[0].element),
                            position_text(operand, source_index(operand, shape, output.wrong.front())));
    }
    for (const bool twins : {false, true}) {
        for (size_t position = 0; (twins || !first.empty()) && position < output.subject.data_operands().size();
             ++position) {
            const auto strides = fit_strides(output, position, twins);
            if (!strides) continue;
            const std::string particulars = fmt::format(
                "{} is read with [{}], and should be with [{}]", operand_letter(position), fmt::join(*strides, ","),
                fmt::join(right_strides(output.operands[position].shape, shape), ","));
            return {{make_cause(CauseKind::strides, particulars), words}};
        }
    }
    if (first.empty() || !is_telling) return std::nullopt;
    // One match may be chance.
    if (output.wrong.size() < 2) return {{make_cause(CauseKind::unexplained), words}};
    for (size_t i = 1; i < std::min(output.wrong.size(), elements_searched); ++i) {
        if (misreads_at(output, output.wrong[output.wrong.size() - i]).empty())
            return {{make_cause(CauseKind::unexplained), words}};
    }
    return {{make_cause(CauseKind::elements, std::string(1, operand_letter(first[0].position))), words}};
}

/// Where an element has no one source, all that can be told is whether it is nearly right, or belongs elsewhere.
Diagnosis untraced(const Trial& trial, const Tensor& actual, std::span<const int64_t> wrong) {
    const Computation& expected = *trial.expected;
    const auto all_wrong = [&](auto test) { return std::ranges::all_of(wrong, test); };
    if (expected.type == Type::f64) {
        const Tolerance in_f32{Type::f32, 8, std::max(trial.tolerance.floor, 16.0)};
        const auto is_right_in_f32 = [&](int64_t index) {
            const Number right = reference_at(expected, index);
            return std::abs(right - actual.at(index)) <= in_f32.around(right);
        };
        if (all_wrong(is_right_in_f32)) return {make_cause(CauseKind::precision, "f32"), "right if computed in f32"};
    }
    if (wrong.size() < 2 || actual.size() > largest_searched || info(expected.type).bytes < 4 ||
        trial.item->has("special"))
        return {make_cause(CauseKind::unexplained)};
    const Tensor right = reference(expected);
    const auto belongs_elsewhere = [&](int64_t index) {
        for (int64_t other = 0; other < right.size(); ++other) {
            if (std::abs(right.at(other) - actual.at(index)) <= trial.tolerance.around(right.at(other))) return true;
        }
        return false;
    };
    if (!all_wrong(belongs_elsewhere)) return {make_cause(CauseKind::unexplained)};
    return {make_cause(CauseKind::unexplained), "the wrong values belong elsewhere in the output"};
}

}  // namespace

Diagnosis diagnose(const Trial& trial, const Tensor& actual, std::span<const int64_t> wrong) {
    // Ops that copy an operand can also copy poison from beside it.
    if (is_poison(actual, wrong.front()))
        return {make_cause(CauseKind::unwritten), "never written, or read out of bounds"};
    if (!trial.is_traceable) return untraced(trial, actual, wrong);
    const SuspectOutput output(trial, actual, wrong);
    Finding found = output.wrong.empty() ? std::nullopt : lost_precision(output);
    // A bool has too few values to tell mistakes apart, and a byte has enough only for arithmetic. Constants of one
    // value would fit any mistake.
    if (!found && !output.wrong.empty() && output.subject.type != Type::boolean && !trial.item->has("constants")) {
        const bool is_wide = info(trial.item->type()).bytes > 1;
        if (is_wide || is_quantised(trial.item->type())) found = misplaced_operand(output);
        if (is_wide && !found) found = misread_operand(output);
        if (!found) found = wrong_arithmetic(output);
    }
    return found.value_or(Diagnosis{make_cause(CauseKind::unexplained)});
}

}  // namespace bcast
