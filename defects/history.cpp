#include "defects/history.hpp"

#include <algorithm>

#include "rules/row_index.hpp"

namespace bcast {
namespace {

constexpr size_t most_compared = 400;

class Timeline {
public:
    explicit Timeline(const std::vector<Release>& releases) : releases_(releases) {
        for (const Release& release : releases) {
            indexes_.emplace_back(release.results.cases());
            auto& samples = samples_.emplace_back(release.explanation.list.defects.size());
            std::vector<uint64_t> seen(samples.size());
            for (Row row = 0; row < release.results.size(); ++row) {
                const DefectNumber number = release.explanation.defect_of[row];
                if (number != no_defect &&
                    seen[number]++ % (1 + release.explanation.list.defects[number].cases / most_compared) == 0)
                    samples[number].push_back(row);
            }
        }
    }

    std::vector<Lifetime> run() {
        std::vector<Lifetime> lifetimes;
        std::vector<std::vector<bool>> taken;
        taken.reserve(samples_.size());
        for (const auto& samples : samples_) taken.emplace_back(samples.size());
        for (size_t last = releases_.size(); last-- > 0;) {
            for (DefectNumber number = 0; number < static_cast<DefectNumber>(taken[last].size()); ++number) {
                if (taken[last][number]) continue;
                Lifetime& life = lifetimes.emplace_back(
                    Lifetime{&releases_[last].explanation.list.defects[number], last, last, false, {}});
                for (size_t later = last + 1; later < releases_.size() && !life.first_good; ++later) {
                    if (fate_in(later, last, number).passes) life.first_good = later;
                }
                DefectNumber own = number;
                for (size_t earlier = last; earlier-- > 0;) {
                    const Elsewhere fate = fate_in(earlier, life.first_bad, own);
                    life.was_good_before = fate.passes;
                    if (fate.same == no_defect && fate.ran) break;
                    if (fate.same != no_defect) life.first_bad = earlier, taken[earlier][own = fate.same] = true;
                }
            }
        }
        return lifetimes;
    }

    /// What another release does on most cases of a defect.
    Elsewhere fate_in(size_t other, size_t release, DefectNumber number) const {
        const Defect& defect = releases_[release].explanation.list.defects[number];
        const std::vector<Defect>& others = releases_[other].explanation.list.defects;
        std::map<DefectNumber, size_t> votes;
        size_t ran = 0;
        size_t passed = 0;
        for (const Row own : samples_[release][number]) {
            const auto row = indexes_[other].find(releases_[release].results.cases().id(own), own);
            if (!row || is_left_out(releases_[other].results.status(*row))) continue;
            ++ran;
            passed += releases_[other].results.status(*row) == Status::pass ? 1 : 0;
            ++votes[releases_[other].explanation.defect_of[*row]];
        }
        DefectNumber same = no_defect;
        for (DefectNumber i = 0; i < static_cast<DefectNumber>(others.size()); ++i) {
            // A much wider defect may only have hidden this one.
            const bool has_its_cases =
                others[i].status == defect.status && 2 * votes[i] > ran && others[i].cases <= 3 * defect.cases;
            if (others[i].id == defect.id || (has_its_cases && same == no_defect)) same = i;
        }
        return {ran > 0, 2 * passed > ran && same == no_defect, same};
    }

private:
    const std::vector<Release>& releases_;
    std::vector<RowIndex> indexes_;
    std::vector<std::vector<Rows>> samples_;  ///< By release and defect.
};

}  // namespace

History history_of(std::vector<Release> releases) {
    History history{std::move(releases), {}, {}};
    Timeline timeline(history.releases);
    history.lifetimes = timeline.run();
    for (size_t release = 0; release < history.releases.size(); ++release) {
        auto& defects = history.elsewhere.emplace_back(history.releases[release].explanation.list.defects.size());
        for (DefectNumber number = 0; number < static_cast<DefectNumber>(defects.size()); ++number) {
            for (size_t other = 0; other < history.releases.size(); ++other)
                defects[number].push_back(other == release ? Elsewhere{true, false, number}
                                                           : timeline.fate_in(other, release, number));
        }
    }
    return history;
}

}  // namespace bcast
