#pragma once

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "generators/case_stream.hpp"
#include "support/error.hpp"

namespace bcast::test {

inline std::vector<SelectedCase> cases_of(const std::string& suite) {
    const Selection selection{{load_suite(suite, BCAST_SUITES)}};
    std::vector<SelectedCase> cases;
    for (CaseStream stream(selection); auto selected = stream.next();)
        cases.push_back({std::move(selected->item), std::move(selected->id), nullptr});
    return cases;
}

inline const std::vector<SelectedCase>& standard_cases() {
    static const std::vector<SelectedCase> cases = cases_of("standard");
    return cases;
}

/// The message of the InputError that `call` throws.
template <class Call>
std::string complaint(Call call) {
    try {
        call();
    } catch (const InputError& error) {
        return error.what();
    }
    return "no complaint";
}

/// Checks a property on inputs that are the same in every run.
template <class Property>
void for_all(int runs, Property property) {
    rc::detail::TestParams parameters;
    parameters.seed = 23556;
    parameters.maxSuccess = runs;
    const auto result = rc::detail::checkTestable(property, rc::detail::TestMetadata(), parameters);
    std::ostringstream message;
    rc::detail::printResultMessage(result, message);
    EXPECT_TRUE(result.template is<rc::detail::SuccessResult>()) << message.str();
}

/// Uniform at every test size.
inline size_t any_below(size_t limit) {
    return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<size_t>(0, limit));
}

template <class List>
const auto& any_of(const List& list) {
    return list[any_below(list.size())];
}

}  // namespace bcast::test

#define EXPECT_MENTIONS(text, part) EXPECT_PRED_FORMAT2(testing::IsSubstring, part, text)
