#include "workflows/hunt.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>

#include "generators/hunter.hpp"
#include "reports/defect_text.hpp"
#include "reports/verdict_text.hpp"
#include "semantics/cause.hpp"
#include "support/text.hpp"

namespace bcast {
namespace {

/// The clock only says after which round to stop, so one seed gives one sequence of cases on any machine.
size_t round_size(const Target& target, size_t round) {
    const size_t first = target.overhead == Overhead::per_net ? 16 : 512;
    return first << std::min<size_t>(round / 2, 4);
}

/// Where known defects lie: in two rules, which is quicker to match than one for each.
std::array<Rule, 2> known_ground(const Baseline& baseline) {
    std::array<Rule, 2> rules{Rule{{}, false}, Rule{{}, true}};
    for (const Defect& defect : baseline.defects()) {
        if (!defect.tested || !cause_matters(defect.status) || defect.status == Status::wrong_type) continue;
        auto& all = rules[defect.when.either_order ? 1 : 0].alternatives;
        all.insert(all.end(), defect.when.alternatives.begin(), defect.when.alternatives.end());
    }
    return rules;
}

}  // namespace

FinishedRun hunt(const Target& target, const Baseline& baseline, const HuntOptions& options, const Path& folder,
                 const std::string& command) {
    const auto start = std::chrono::steady_clock::now();
    const auto elapsed = [&] {
        return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    };
    const std::array<Rule, 2> known = known_ground(baseline);
    Hunter hunter(options.seed, [&](const Case& item, const std::string& id) {
        // A few are let through, since a new defect may lie within an old one.
        return baseline.record.find(id) != nullptr || (mix(options.seed, hash_text(id)) % 32 != 0 &&
                                                       (known[0].matches(item, id) || known[1].matches(item, id)));
    });
    const auto run_rounds = [&](Supervisor& supervisor, RunWriter& writer) {
        for (size_t round = 0; elapsed() < options.seconds || round == 0; ++round) {
            const Selection drawn{{loose_suite(hunter.draw(round_size(target, round)))}};
            const bool complete = supervisor.run(drawn, [&](const Result& result) {
                writer.add(result);
                hunter.learn(result);
            });
            if (!complete) return false;
        }
        return true;
    };
    return run_supervised(target, record_for(target, {{loose_suite({})}}), options.run, folder, command, run_rounds);
}

uint64_t keep_new_defects(Assessment& assessment) {
    const std::vector<Defect> known = assessment.baseline.defects();
    Explanation& explanation = assessment.explanation;
    std::vector<DefectNumber> places;
    std::vector<Defect> kept;
    for (Defect& defect : explanation.list.defects) {
        const auto is_it = [&](const Defect& each) { return each.id == defect.id; };
        const bool is_new = !is_missing_feature(defect.status) && std::ranges::none_of(known, is_it);
        places.push_back(is_new ? static_cast<DefectNumber>(kept.size()) : no_defect);
        if (is_new) kept.push_back(std::move(defect));
    }
    explanation.list.defects = std::move(kept);
    for (DefectNumber& number : explanation.defect_of) number = number == no_defect ? no_defect : places[number];
    Verdict& verdict = assessment.verdict;
    uint64_t strays = 0;
    for (Rows& rows : verdict.deviations) {
        strays += std::erase_if(rows, [&](Row row) {
            if (explanation.defect_of[row] == no_defect) verdict.allowed[row] = only(assessment.results.status(row));
            return explanation.defect_of[row] == no_defect;
        });
    }
    std::erase_if(assessment.changes.defects, [](const DefectChange& change) {
        return change.kind != DefectChange::Kind::added || is_missing_feature(change.defect.status);
    });
    return strays;
}

std::string hunt_summary(const Assessment& assessment, uint64_t strays) {
    const RunRecord& record = assessment.run.record;
    std::string text = fmt::format("{}: {}\n", record.target.text(), counts_text(assessment.results.counts()));
    if (record.state != RunState::complete) text += verdict_text(assessment) + "\n";
    if (assessment.results.checked() == 0) return text;
    if (strays > 0)
        text += fmt::format("{} outside the known conditions turned out to be of known defects or missing features.\n",
                            counted(strays, "failure"));
    const DefectList& list = assessment.explanation.list;
    if (list.defects.empty()) return text + "No new defect.\n";
    text += fmt::format("New: {}.\n", defect_counts(list));
    for (const Defect& defect : list.defects)
        text += fmt::format("  {}\n      {}\n", one_line(defect.title, 200), defect.witness);
    return text;
}

}  // namespace bcast
