#include "workflows/bench.hpp"

#include <algorithm>

#include "semantics/case_id.hpp"
#include "semantics/well_formed.hpp"
#include "support/error.hpp"
#include "support/hash.hpp"
#include "support/text.hpp"

namespace bcast {
namespace {

constexpr size_t most_cases = 2000;

Case unstretched(Case item, const Shape& output) {
    for (Operand& operand : item.operands) operand.shape = output;
    return item;
}

}  // namespace

std::vector<Timing> cases_to_time(const Selection& selection) {
    std::vector<Timing> timings;
    HashSet seen;
    for (CaseStream stream(selection); const auto selected = stream.next();) {
        const auto output = selected->item.output_shape();
        if (!output || element_count(*output) == 0) continue;
        const Case baseline = unstretched(selected->item, *output);
        if (!flaw_of(baseline).empty()) continue;
        for (const std::string& id : {to_id(baseline), selected->id}) {
            if (seen.insert(hash_text(id))) timings.push_back({id, to_id(baseline)});
        }
        if (timings.size() > most_cases) throw InputError("past the limit of 2,000 cases to time; use --filter");
    }
    if (timings.empty()) throw InputError("no case selected");
    return timings;
}

void measure(WorkerProcess& worker, std::vector<Timing>& timings, unsigned repeats) {
    std::vector<std::vector<double>> samples(timings.size());
    // Each pass takes every case in turn, so that a busy spell of the machine widens ranges and does not shift one
    // case.
    for (unsigned pass = 0; pass < repeats; ++pass) {
        for (size_t i = 0; i < timings.size(); ++i) {
            Timing& timing = timings[i];
            if (timing.status != Status::pass) continue;
            const Attempt attempt =
                worker.attempt(std::array{Order{timing.id}}, 10 * total_bytes(parse_case(timing.id)), Command::time);
            if (attempt.interrupted) throw Interrupted();
            const Outcome& outcome = attempt.only_outcome();
            timing.status = outcome.status;
            timing.kernel = outcome.kernel;
            samples[i].push_back(static_cast<double>(parse_integer(outcome.detail).value_or(0)) / 1e3);
        }
    }
    for (size_t i = 0; i < timings.size(); ++i) {
        if (timings[i].status != Status::pass) continue;
        std::ranges::sort(samples[i]);
        timings[i].lowest = samples[i].front();
        timings[i].median = samples[i][samples[i].size() / 2];
        timings[i].highest = samples[i].back();
    }
}

ExitStatus exit_status(const std::vector<Timing>& timings) {
    if (std::ranges::any_of(timings, std::mem_fn(&Timing::failed))) return ExitStatus::not_as_expected;
    const auto passed = [](const Timing& timing) { return timing.status == Status::pass; };
    return std::ranges::any_of(timings, passed) ? ExitStatus::as_expected : ExitStatus::cannot_run;
}

}  // namespace bcast
