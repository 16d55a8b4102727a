#include "semantics/comparison.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "semantics/cause.hpp"
#include "semantics/diagnosis.hpp"
#include "semantics/fast_reference.hpp"

namespace bcast {
namespace {

bool shape_fits(const Shape& expected, const Shape& actual, const OutputLimits& limits) {
    if (actual == expected) return true;
    const int64_t count = element_count(expected);
    return limits.at_least_2d && expected.size() < 2 && (actual == Shape{count, 1} || actual == Shape{1, count});
}

bool is_close(const Trial& trial, Number expected, Number actual) {
    const Type type = trial.expected->type;
    if (!is_float(type) || std::isinf(expected)) return actual == expected;
    if (std::isnan(expected)) return std::isnan(actual);
    // An f16 result that comes back as f32 is rounded as the model would have it.
    return std::abs(rounded(type, actual) - expected) <= trial.tolerance.around(expected);
}

/// Counting stops soon after this many.
constexpr int64_t most_counted = 1000;

/// The diagnosis must hold for so many of them, spread over those that were counted.
constexpr size_t most_diagnosed = 64;

struct Mismatches {
    std::vector<int64_t> some;
    int64_t count = 0;
};

Mismatches find_mismatches(const Trial& trial, const Tensor& actual) {
    const Computation& expected = *trial.expected;
    const bool fast = !trial.item->has("rule") && !trial.item->has("beyond") && !trial.item->has("special");
    const int64_t size = actual.size();
    // A share of the value that is never more than the tolerance, and much cheaper to test.
    const double surely_close = std::ldexp(trial.tolerance.ulps, -info(trial.tolerance.type).digits);
    Mismatches mismatches;
    const auto check = [&](int64_t index, Number right, Number given) {
        if (is_close(trial, right, given)) return;
        if (mismatches.some.size() < most_diagnosed || mismatches.count % 16 == 0) mismatches.some.push_back(index);
        ++mismatches.count;
    };
    std::array<double, reference_run_length> right;
    std::array<double, reference_run_length> given;
    for (int64_t first = 0; first < size && mismatches.count <= most_counted; first += std::ssize(right)) {
        const size_t length = std::min(std::ssize(right), size - first);
        if (fast) {
            reference_run(expected, first, {right.data(), length});
            actual.read(first, {given.data(), length});
            if (std::memcmp(right.data(), given.data(), length * sizeof(double)) == 0) continue;
        }
        for (size_t i = 0; i < length; ++i) {
            const auto index = first + static_cast<int64_t>(i);
            if (!fast) {
                check(index, reference_at(expected, index), actual.at(index));
            } else if (!(std::abs(right[i] - given[i]) <= std::abs(right[i]) * surely_close)) {
                check(index, right[i], given[i]);
            }
        }
    }
    return mismatches;
}

std::string number_text(Type type, Number value) {
    if (!is_float(type)) return fmt::format("{:.0f}", value);
    return type == Type::f64 ? fmt::format("{}", static_cast<double>(value))
                             : fmt::format("{}", static_cast<float>(value));
}

}  // namespace

Outcome compare(const Trial& trial, const Tensor& actual, const OutputLimits& limits) {
    if (!trial.expected)
        return {Status::accepted_invalid, fmt::format("incompatible shapes gave {}", to_text(actual.shape))};
    const Computation& expected = *trial.expected;
    if (!shape_fits(expected.shape, actual.shape, limits)) {
        return {Status::wrong_shape,
                fmt::format("shape is {}, should be {}", to_text(actual.shape), to_text(expected.shape)), "",
                make_cause(actual.shape.size() == expected.shape.size() ? CauseKind::extents : CauseKind::rank)};
    }
    const bool type_fits = actual.type == expected.type || (limits.only_f32 && actual.type == Type::f32);
    const std::string wrong_type =
        type_fits ? "" : fmt::format("type is {}, should be {}", info(actual.type).name, info(expected.type).name);
    // Values count first, or a known wrong type would hide a new wrong value from the gate.
    const auto [wrong, count] = find_mismatches(trial, actual);
    if (count == 0)
        return type_fits
                   ? Outcome()
                   : Outcome{Status::wrong_type, wrong_type, "", make_cause(CauseKind::type, info(actual.type).name)};
    const int64_t first = wrong.front();
    // The simple reference has the last word before an engine is blamed.
    const Number right = reference_at(expected, first);
    if (is_close(trial, right, actual.at(first))) throw std::logic_error("the two references disagree");
    const auto [cause, mistake] = diagnose(trial, actual, wrong);
    return {Status::wrong_value,
            fmt::format("out{} is {}, should be {}{}{} ({} of {} wrong){}{}", position_text(expected.shape, first),
                        number_text(actual.type, actual.at(first)), number_text(expected.type, right),
                        mistake.empty() ? "" : ": ", mistake,
                        count > most_counted ? fmt::format("over {}", most_counted) : std::to_string(count),
                        actual.size(), type_fits ? "" : "; ", wrong_type),
            "", cause};
}

}  // namespace bcast
