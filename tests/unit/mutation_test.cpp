// What the standard suite can catch, measured on engines with one planted mistake each.

#include <fmt/core.h>

#include "runners/worker/checker.hpp"
#include "runners/worker/guarded_memory.hpp"
#include "semantics/case_id.hpp"
#include "support/hash.hpp"
#include "tests/engines/loop_engine.hpp"
#include "tests/unit/helpers.hpp"
#include "tests/unit/planted.hpp"

namespace bcast::test {
namespace {

bool is_flagged(Engine& engine, const SelectedCase& chosen) {
    const Status status = check_alone(engine, TrialSeries(chosen.item, chosen.id)).outcome.status;
    const bool rightly_refused = status == Status::runtime_error && !chosen.item.output_shape();
    return status != Status::pass && is_checked(status) && !rightly_refused;
}

/// So that the first case to catch a mistake comes early.
std::vector<const SelectedCase*> shuffled_standard() {
    std::vector<std::pair<uint64_t, const SelectedCase*>> keyed;
    for (const SelectedCase& each : standard_cases()) keyed.emplace_back(hash_text(each.id), &each);
    std::ranges::sort(keyed);
    std::vector<const SelectedCase*> cases;
    cases.reserve(keyed.size());
    for (const auto& [key, each] : keyed) cases.push_back(each);
    return cases;
}

/// OpenCV's own test: zeros plus ones on the grid, with every element required to be 1.
bool zeros_plus_ones_catches(Engine& engine, const std::vector<SelectedCase>& grid) {
    return std::ranges::any_of(grid, [&](const SelectedCase& pair) {
        const TrialSeries series(pair.item, pair.id);
        const Trial trial = series[0];
        for (size_t operand = 0; operand < 2; ++operand) {
            const Tensor& tensor = trial.graph.inputs[operand].tensor;
            for (int64_t i = 0; i < tensor.size(); ++i) tensor.set(i, static_cast<Number>(operand));
        }
        try {
            const Tensor output = engine.load({&trial, 1})->run({&trial, 1}).front();
            for (int64_t i = 0; i < output.size(); ++i) {
                if (output.at(i) != 1) return true;
            }
            return false;
        } catch (const std::exception&) {
            return true;
        }
    });
}

TEST(Mutation, StandardCatchesEveryPlantedMistake) {
    const auto cases = shuffled_standard();
    const auto grid = cases_of("grid");
    size_t by_classic = 0;
    LoopEngine sound;
    for (const auto& [mistake, name] : all_mistakes()) {
        LoopEngine engine({mistake});
        const auto catcher =
            std::ranges::find_if(cases, [&](const SelectedCase* each) { return is_flagged(engine, *each); });
        ASSERT_NE(catcher, cases.end()) << name;
        EXPECT_FALSE(is_flagged(sound, **catcher)) << (*catcher)->id;
        // As a user would meet it: in a worker, in nets that other cases share, and confirmed.
        std::vector<Case> company;
        for (size_t i = 0; i < 40; ++i) company.push_back(catcher[i]->item);
        const Status status = results_on(target_with({{mistake, name}}), company).at(0).outcome.status;
        EXPECT_TRUE(is_failure(status) && is_checked(status)) << name << " " << info(status).name;
        const bool classic = zeros_plus_ones_catches(engine, grid);
        take_overrun();
        by_classic += classic ? 1 : 0;
        fmt::print("{:32} {:8} {}\n", name, classic ? "classic" : "", (*catcher)->id);
    }
    const std::string score = fmt::format("| {0} | {0} | {1} |", all_mistakes().size(), by_classic);
    EXPECT_GE(all_mistakes().size(), 40);
    EXPECT_MENTIONS(read_text(Path(BCAST_SUITES) / "../docs/suites.md"), score);
}

TEST(Mutation, StandardFlagsNothingInCorrectEngines) {
    for (const Summation summation :
         {Summation::forward_in_type, Summation::backward_in_type, Summation::in_wider_type}) {
        LoopEngine engine({}, summation);
        for (const SelectedCase& each : standard_cases()) {
            // The three differ only on floats, and the first already runs everything.
            const bool differs = is_float(each.item.type()) &&
                                 (each.item.op->min_operands() == 1 || summation == Summation::in_wider_type);
            if (summation == Summation::forward_in_type || differs) {
                ASSERT_FALSE(is_flagged(engine, each)) << each.id;
            }
        }
    }
}

TEST(Mutation, AMeanMayScaleEachTermBeforeAdding) {
    LoopEngine engine({}, Summation::terms_scaled_first);
    for (const std::string type : {"f16", "bf16", "f32", "f64"}) {
        std::string id = "mean/" + type;
        for (int operands = 1; operands <= 12; ++operands) {
            id += "/100x100";
            EXPECT_FALSE(is_flagged(engine, {parse_case(id), id, nullptr})) << id;
            const std::string again = id + "/const:100x100/runs=4";
            EXPECT_FALSE(is_flagged(engine, {parse_case(again), again, nullptr})) << again;
        }
    }
}

}  // namespace
}  // namespace bcast::test
