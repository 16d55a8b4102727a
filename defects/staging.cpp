#include "defects/staging.hpp"

#include "semantics/case_id.hpp"
#include "support/error.hpp"

namespace bcast {
namespace {

std::vector<Trial> trials_to_replay(const TrialSeries& series, const Outcome& outcome) {
    const bool says_which = is_silently_wrong(outcome.status);
    const int last = says_which ? std::min(noted_trial(outcome), series.size() - 1) : series.size() - 1;
    std::vector<Trial> trials;
    for (int index = 0; index <= last; ++index) {
        Trial trial = series[index];
        if (!trials.empty() && !have_same_constants(trials.back().graph, trial.graph)) {
            if (!says_which) break;
            trials.clear();
        }
        trials.push_back(std::move(trial));
    }
    return trials;
}

}  // namespace

Type precision_in(const Description& description) {
    const TypeInfo* precision = find_named(type_table, entry_in(description, precision_entry));
    return precision != nullptr ? precision->type : Type::f64;
}

OutputLimits limits_in(const Description& description) {
    const std::string words = entry_in(description, limits_entry);
    return {words.contains("f32"), words.contains("2d")};
}

Staging::Staging(const std::string& case_id, Outcome failure, size_t min_rank, const Description& description)
    : id(case_id),
      outcome(std::move(failure)),
      series_(as_run(parse_case(case_id), min_rank), case_id, precision_in(description)) {
    limits = limits_in(description);
    trials = trials_to_replay(series_, outcome);
}

Tensor Staging::as_fed(const Tensor& input) const {
    bool fits_f32 = true;
    for (int64_t i = 0; limits.only_f32 && fits_f32 && i < input.size(); ++i)
        fits_f32 = rounded(Type::f32, input.at(i)) == input.at(i);
    Tensor fed = limits.only_f32 ? input.converted(fits_f32 ? Type::f32 : Type::f64) : input;
    if (item().has("feed") && fed.shape.size() == 1) fed.shape.insert(fed.shape.begin(), 1);
    if (limits.at_least_2d && fed.shape.size() < 2) fed.shape.resize(2, 1);
    return fed;
}

}  // namespace bcast
