#include "support/error.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/text.hpp"

namespace bcast {
namespace {

/// Edit distance in which swapping two neighbouring letters is one edit.
size_t distance(std::string_view from, std::string_view to) {
    std::vector<std::vector<size_t>> cost(from.size() + 1, std::vector<size_t>(to.size() + 1));
    for (size_t i = 0; i <= from.size(); ++i) {
        for (size_t j = 0; j <= to.size(); ++j) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            const size_t replace = cost[i - 1][j - 1] + (from[i - 1] == to[j - 1] ? 0 : 1);
            cost[i][j] = std::min({replace, cost[i - 1][j] + 1, cost[i][j - 1] + 1});
            if (i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1]) {
                cost[i][j] = std::min(cost[i][j], cost[i - 2][j - 2] + 1);
            }
        }
    }
    return cost.back().back();
}

constexpr size_t longest_name = 80;
constexpr size_t most_listed = 30;

}  // namespace

std::string nearest(std::string_view given, const std::vector<std::string>& valid) {
    given = given.substr(0, longest_name);
    const auto best = std::ranges::min_element(
        valid, [&](const auto& left, const auto& right) { return distance(given, left) < distance(given, right); });
    return best == valid.end() ? std::string() : *best;
}

InputError unknown_name(std::string_view kind, std::string_view given, const std::vector<std::string>& valid) {
    std::string message = fmt::format("unknown {} '{}'", kind, one_line(given, longest_name));
    if (valid.empty()) return InputError{message};
    const std::string guess = nearest(given, valid);
    const bool is_close = distance(given.substr(0, longest_name), guess) * 2 <= std::max(given.size(), guess.size());
    message += is_close || valid.size() > most_listed ? fmt::format("; did you mean '{}'?", guess)
                                                      : "; choose from " + join(valid, ", ");
    return InputError{message};
}

}  // namespace bcast
