#include "rules/beam_search.hpp"

#include <algorithm>
#include <numeric>

#include "rules/split.hpp"

namespace bcast {
namespace {

constexpr size_t steps_a_strategy = 2;
constexpr size_t longest_rule = 12;

struct Partial {
    std::vector<Split> splits;
    Sample rows;
    std::vector<uint32_t> columns;  ///< Those that still vary among the rows.
};

struct Step {
    const Partial* from;
    Split split;
    Strategy strategy;
    double merit;
};

Tally tally_of(const Sample& sample) {
    return {static_cast<uint32_t>(sample.wanted.size()), static_cast<uint32_t>(sample.unwanted.size())};
}

Partial take(const CaseTable& table, const Step& step) {
    Partial next{step.from->splits, {}, step.from->columns};
    next.splits.push_back(step.split);
    const Column& column = table.columns()[step.split.column];
    const auto kept = [&](Row row) { return step.split.accepts(column, table.code(column, row)); };
    std::ranges::copy_if(step.from->rows.wanted, std::back_inserter(next.rows.wanted), kept);
    std::ranges::copy_if(step.from->rows.unwanted, std::back_inserter(next.rows.unwanted), kept);
    return next;
}

class Search {
public:
    Search(const CaseTable& table, const Sample& sample) : table_(table), start_(tally_of(sample)) {
        beam_.push_back({{}, sample, std::vector<uint32_t>(table.columns().size())});
        std::iota(beam_[0].columns.begin(), beam_[0].columns.end(), 0);
    }

    std::optional<Conjunction> run() {
        for (size_t length = 0; length < longest_rule && !beam_.empty(); ++length) {
            std::vector<Step> steps;
            for (Partial& partial : beam_) expand(partial, steps);
            beam_ = most_promising(steps);
        }
        if (best_.empty()) return std::nullopt;
        Conjunction conditions;
        for (const Split& split : best_) conditions.push_back(split.condition(table_));
        return conditions;
    }

private:
    uint32_t best_cover() const { return best_.empty() ? 0 : best_.back().kept.wanted; }

    void expand(Partial& partial, std::vector<Step>& steps) {
        std::array<std::vector<uint32_t>, 2> wanted;
        std::array<std::vector<uint32_t>, 2> unwanted;
        for (size_t half = 0; half < 2; ++half) {
            for (const Row row : partial.rows.wanted) wanted[half].push_back(table_.halves(row)[half]);
            for (const Row row : partial.rows.unwanted) unwanted[half].push_back(table_.halves(row)[half]);
        }
        std::vector<uint32_t> varying;
        for (const uint32_t index : partial.columns) {
            const Column& column = table_.columns()[index];
            if (column.values.size() < 2) continue;
            tallies_.assign(column.values.size(), {});
            for (const uint32_t entry : wanted[column.half]) ++tallies_[column.codes[entry]].wanted;
            for (const uint32_t entry : unwanted[column.half]) ++tallies_[column.codes[entry]].unwanted;
            const Tally first = tallies_[column.codes[wanted[column.half].front()]];
            if (first.wanted == wanted[0].size() && first.unwanted == unwanted[0].size()) continue;
            varying.push_back(index);
            SplitChoice choice = choose_splits(table_, index, tallies_);
            if (choice.pure && choice.pure->kept.wanted > best_cover()) {
                best_ = partial.splits;
                best_.push_back(*choice.pure);
            }
            for (const Strategy strategy : strategies) {
                const auto& split = choice.promising[static_cast<size_t>(strategy)];
                if (split) steps.push_back({&partial, *split, strategy, merit(strategy, start_, split->kept)});
            }
        }
        partial.columns = std::move(varying);
    }

    std::vector<Partial> most_promising(std::vector<Step>& steps) const {
        std::erase_if(steps, [&](const Step& step) { return step.split.kept.wanted <= best_cover(); });
        std::ranges::stable_sort(steps, [](const Step& left, const Step& right) { return left.merit > right.merit; });
        std::vector<Partial> next;
        std::array<size_t, strategies.size()> taken{};
        for (const Step& step : steps) {
            // Equal tallies are nearly always the same rows in other words.
            const auto is_same = [&](const Partial& other) { return other.splits.back().kept == step.split.kept; };
            size_t& count = taken[static_cast<size_t>(step.strategy)];
            if (count == steps_a_strategy || std::ranges::any_of(next, is_same)) continue;
            ++count;
            next.push_back(take(table_, step));
        }
        return next;
    }

    const CaseTable& table_;
    Tally start_;
    std::vector<Partial> beam_;
    std::vector<Split> best_;
    std::vector<Tally> tallies_;
};

}  // namespace

std::optional<Conjunction> separate(const CaseTable& table, const Sample& sample) {
    if (sample.unwanted.empty()) return Conjunction();
    return Search(table, sample).run();
}

}  // namespace bcast
