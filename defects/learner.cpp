#include "defects/learner.hpp"

#include <algorithm>
#include <cmath>

#include "defects/literals.hpp"
#include "defects/moves.hpp"
#include "support/hash.hpp"

namespace bcast {
namespace {

constexpr size_t wanted_rows = 320;
constexpr size_t first_unwanted_rows = 400;
constexpr size_t counterexamples_a_guess = 260;
constexpr int guesses = 5;
constexpr size_t longest_conjunction = 7;
constexpr size_t beam_width = 6;

// The costs, in shares of the rows to cover.
constexpr double cost_of_a_pass = 1.0;
constexpr double cost_of_a_pass_in_a_part = 5.0;  ///< Where further alternatives can take what this one leaves.
constexpr double cost_of_other_failures = 0.04;

/// A condition must put right so large a share of the rows. Of a large defect, a small share is still many cases.
double price_of_a_condition(uint64_t wanted) {
    return std::clamp(0.7 / std::sqrt(static_cast<double>(wanted)), 0.006, 0.035);
}

Rows labelled(const std::vector<Label>& labels, Label label, const RowFlags* among = nullptr) {
    Rows rows;
    for (Row row = 0; row < labels.size(); ++row) {
        if (labels[row] == label && (among == nullptr || (*among)[row])) rows.push_back(row);
    }
    return rows;
}

struct Partial {
    std::vector<Literal> literals;
    std::array<SampleBits, 2> holds;
    double length = 0;
    double wanted = 0;
    double unwanted = 0;
};

/// A beam search on a sample, which gives the best conjunction of each length.
class Search {
public:
    Search(const Evidence& evidence, const Rows& sample, size_t wanted, Row anchor, bool either_order, double price,
           double pass_cost)
        : literals_(evidence, sample, wanted, anchor, either_order),
          either_order_(either_order),
          price_(price),
          pass_cost_(pass_cost) {
        for (size_t i = 0; i < sample.size(); ++i) (i < wanted ? wanted_ : unwanted_).set(i);
        start_.holds = {wanted_ | unwanted_, either_order ? wanted_ | unwanted_ : SampleBits()};
        count(start_);
    }

    std::vector<Conjunction> run() const {
        std::vector<Conjunction> best;
        std::vector<Partial> beam{start_};
        double least = cost(start_);
        for (size_t length = 1; length <= longest_conjunction && !beam.empty(); ++length) {
            beam = extended(beam);
            if (beam.empty()) break;
            const Partial cheapest = polished(beam.front());
            least = std::min(least, cost(cheapest));
            Conjunction& conditions = best.emplace_back();
            for (const Literal& literal : cheapest.literals) conditions.push_back(literal.condition);
            std::erase_if(beam, [&](const Partial& each) {
                return cost(each) - pass_cost_ * each.unwanted / start_.wanted + price_ >= least;
            });
        }
        return best;
    }

private:
    struct Step {
        const Partial* from;
        const Literal* literal;
        double wanted;
        double unwanted;
        double merit = 0;
    };

    void count(Partial& partial) const {
        const SampleBits rows = partial.holds[0] | partial.holds[1];
        partial.wanted = static_cast<double>((rows & wanted_).count());
        partial.unwanted = static_cast<double>((rows & unwanted_).count());
    }

    double cost(double wanted, double unwanted, double length) const {
        return (start_.wanted - wanted + pass_cost_ * unwanted) / start_.wanted + price_ * length;
    }
    double cost(const Partial& partial) const { return cost(partial.wanted, partial.unwanted, partial.length); }
    double cost(const Step& step) const {
        return cost(step.wanted, step.unwanted, step.from->length + step.literal->cost);
    }

    Partial with(Partial partial, const Literal& literal) const {
        partial.literals.push_back(literal);
        for (size_t view = 0; view < 2; ++view) partial.holds[view] &= literal.holds[view];
        partial.length += literal.cost;
        count(partial);
        return partial;
    }

    void add_steps(const Partial& from, const std::vector<Literal>& literals, std::vector<Step>& steps) const {
        for (const Literal& literal : literals) {
            SampleBits rows = from.holds[0] & literal.holds[0];
            if (either_order_) rows |= from.holds[1] & literal.holds[1];
            const auto wanted = static_cast<double>((rows & wanted_).count());
            const double unwanted = static_cast<double>(rows.count()) - wanted;
            if (unwanted < from.unwanted && wanted > 0) steps.push_back({&from, &literal, wanted, unwanted});
        }
    }

    /// The cheapest first. Others are kept for what they may become, since they lose few of the wanted rows.
    std::vector<Partial> extended(const std::vector<Partial>& beam) const {
        std::vector<std::vector<Literal>> lists;
        lists.reserve(beam.size());
        std::vector<Step> steps;
        for (const Partial& partial : beam) {
            add_steps(partial, literals_.simple(), steps);
            add_steps(partial, lists.emplace_back(literals_.lists_for(partial.holds[0] | partial.holds[1])), steps);
        }
        std::vector<Partial> next;
        for (const double patience : {1.0, 0.2, 0.02}) {
            for (Step& step : steps)
                step.merit =
                    cost(step.wanted, step.unwanted * patience, (step.from->length + step.literal->cost) * patience);
            std::ranges::stable_sort(steps,
                                     [](const Step& left, const Step& right) { return left.merit < right.merit; });
            const size_t size = next.size() + beam_width / 3;
            for (auto step = steps.begin(); step != steps.end() && next.size() < size; ++step) {
                // Equal counts are nearly always the same rows in other words.
                const auto is_same = [&](const Partial& other) {
                    return other.wanted == step->wanted && other.unwanted == step->unwanted;
                };
                if (std::ranges::none_of(next, is_same)) next.push_back(with(*step->from, *step->literal));
            }
        }
        return next;
    }

    /// An early condition was chosen without the later ones, and may now have a better one in its place, or none.
    Partial polished(Partial partial) const {
        for (size_t turns = partial.literals.size(); turns > 0 && partial.literals.size() > 1; --turns) {
            Partial rest = start_;
            for (size_t i = 1; i < partial.literals.size(); ++i) rest = with(std::move(rest), partial.literals[i]);
            Partial best = with(rest, partial.literals.front());
            const std::vector<Literal> lists = literals_.lists_for(rest.holds[0] | rest.holds[1]);
            std::vector<Step> steps;
            add_steps(rest, literals_.simple(), steps);
            add_steps(rest, lists, steps);
            for (const Step& step : steps) {
                if (cost(step) < cost(best)) best = with(rest, *step.literal);
            }
            partial = cost(rest) <= cost(best) ? rest : best;
        }
        return partial;
    }

    Literals literals_;
    bool either_order_;
    double price_;
    double pass_cost_;
    SampleBits wanted_;
    SampleBits unwanted_;
    Partial start_;
};

Learned rate_held(const std::vector<Label>& labels, Rule rule, const RowFlags& held,
                  double pass_cost = cost_of_a_pass) {
    const auto count = [&](Label label, uint8_t is_held) {
        uint32_t rows = 0;
        for (size_t row = 0; row < labels.size(); ++row)
            rows += (labels[row] == label ? 1U : 0U) & (held[row] == is_held ? 1U : 0U);
        return uint64_t{rows};
    };
    const uint64_t missed = count(Label::cover, 0);
    const uint64_t covered = count(Label::cover, 1);
    const uint64_t passes = count(Label::avoid, 1);
    const auto others = static_cast<double>(count(Label::rather_avoid, 1));
    const auto wanted = static_cast<double>(std::max<uint64_t>(missed + covered, 1));
    double length = (rule.either_order ? 0.3 : 0) + 0.5 * static_cast<double>(rule.alternatives.size() - 1);
    for (const Conjunction& conditions : rule.alternatives) {
        for (const Condition& condition : conditions) length += cost_of(condition);
    }
    const double cost = (static_cast<double>(missed) + pass_cost * static_cast<double>(passes)) / wanted +
                        cost_of_other_failures * others / (others + wanted) +
                        price_of_a_condition(missed + covered) * length;
    return {std::move(rule), covered, missed, passes, cost};
}

/// As a sentence would have them: the op, the type, the keys, where operands come from, and then shapes.
void put_in_order(Conjunction& conditions, const Evidence& evidence) {
    const auto place_of = [&](const Condition& condition) {
        const Property& property = *condition.property;
        const bool is_source = property.name.starts_with("source") || property.name.contains(" from ");
        const auto& all = evidence.properties();
        return std::pair(property.half == Half::setup ? 0
                         : is_source                  ? 1
                                                      : 2,
                         std::ranges::find(all, condition.property));
    };
    std::ranges::stable_sort(
        conditions, [&](const Condition& left, const Condition& right) { return place_of(left) < place_of(right); });
    for (size_t i = conditions.size(); i-- > 1;) {
        Condition& first = conditions[i - 1];
        if (first.property != conditions[i].property || first.relation != Relation::none_of ||
            conditions[i].relation != Relation::none_of)
            continue;
        first.values.insert(first.values.end(), conditions[i].values.begin(), conditions[i].values.end());
        conditions.erase(conditions.begin() + static_cast<ptrdiff_t>(i));
    }
}

Learned learn_conjunction(const Evidence& evidence, const std::vector<Label>& labels, Row anchor, bool either_order,
                          double pass_cost) {
    const Rows all_wanted = labelled(labels, Label::cover);
    Rows sample = spread(all_wanted, wanted_rows, 0);
    const size_t wanted = sample.size();
    for (const Row row : spread(labelled(labels, Label::avoid), first_unwanted_rows, 1)) sample.push_back(row);
    const bool any_run = !evidence.case_at(anchor).has("then");
    Learned best = rate_held(labels, {{{}}, false, any_run}, RowFlags(labels.size(), 1), pass_cost);
    for (int guess = 0; guess < guesses; ++guess) {
        const std::vector<Conjunction> found =
            Search(evidence, sample, wanted, anchor, either_order, price_of_a_condition(all_wanted.size()), pass_cost)
                .run();
        Rows counterexamples;
        for (size_t i = found.size(); i-- > 0;) {
            Rule rule{{found[i]}, either_order, any_run};
            put_in_order(rule.alternatives[0], evidence);
            const RowFlags held = evidence.holds(rule);
            Learned rated = rate_held(labels, std::move(rule), held, pass_cost);
            if (rated.cost < best.cost) best = rated;
            if (i + 1 == found.size()) counterexamples = labelled(labels, Label::avoid, &held);
            // Shorter ones only let more passes in.
            if (pass_cost * static_cast<double>(rated.wrongly_covered) >
                best.cost * static_cast<double>(all_wanted.size()))
                break;
        }
        // The sample must not make too much of a few.
        const size_t weight = counterexamples.size() * wanted / all_wanted.size();
        if (static_cast<double>(weight) * 200 * std::max(1.0, pass_cost / cost_of_a_pass_in_a_part) <=
            static_cast<double>(wanted))
            break;
        for (const Row row : spread(counterexamples, std::min(weight, counterexamples_a_guess), guess)) {
            if (!std::ranges::contains(sample, row)) sample.push_back(row);
        }
    }
    return best;
}

/// Adds a conjunction for rows that the rule leaves, and takes those that it now covers off the labels.
bool add_alternative(const Evidence& evidence, std::vector<Label>& labels, Rule& rule, std::optional<Row> anchor) {
    const Rows left = labelled(labels, Label::cover);
    if (left.empty()) return false;
    // Where an engine fails nearly everything, the few passes are what a reader wants to know of.
    const auto passes = static_cast<double>(std::ranges::count(labels, Label::avoid));
    const double rarity = std::clamp(static_cast<double>(left.size()) / std::max(passes, 1.0), 1.0, 20.0);
    const Learned part = learn_conjunction(evidence, labels, anchor.value_or(simplest_of(evidence, left)),
                                           rule.either_order, cost_of_a_pass_in_a_part * rarity);
    rule.alternatives.push_back(part.rule.alternatives.front());
    const RowFlags held = evidence.holds(part.rule);
    for (const Row row : left) labels[row] = held[row] ? Label::ignore : Label::cover;
    return true;
}

}  // namespace

Learned rate(const Evidence& evidence, const std::vector<Label>& labels, Rule rule) {
    const RowFlags held = evidence.holds(rule);
    return rate_held(labels, std::move(rule), held);
}

Rows spread(const Rows& rows, size_t count, uint64_t seed) {
    if (rows.size() <= count) return rows;
    Rows sample;
    sample.reserve(count);
    for (size_t i = 0; i < count; ++i)
        sample.push_back(rows[i * rows.size() / count + mix(seed, i) % (rows.size() / count)]);
    return sample;
}

Row simplest_of(const Evidence& evidence, const Rows& rows) {
    // A short id is nearly always a simple case, and costs no parsing.
    constexpr size_t compared = 40;
    std::vector<std::pair<size_t, Row>> by_length;
    by_length.reserve(rows.size());
    for (const Row row : rows) by_length.emplace_back(evidence.id(row).size(), row);
    const auto end = by_length.begin() + static_cast<ptrdiff_t>(std::min(compared, rows.size()));
    std::partial_sort(by_length.begin(), end, by_length.end());
    std::vector<std::pair<Complexity, Row>> shortest;
    for (auto each = by_length.begin(); each != end; ++each)
        shortest.emplace_back(complexity_of(evidence.case_at(each->second)), each->second);
    return std::ranges::min_element(shortest)->second;
}

Learned learn_rule(const Evidence& evidence, const std::vector<Label>& labels, Row anchor, bool may_be_mirrored) {
    constexpr size_t most_alternatives = 3;
    Learned best = learn_conjunction(evidence, labels, anchor, false, cost_of_a_pass);
    const auto consider = [&](Learned other) {
        if (other.cost < best.cost) best = std::move(other);
    };
    if (may_be_mirrored) consider(learn_conjunction(evidence, labels, anchor, true, cost_of_a_pass));
    const uint64_t wanted = best.covered + best.missed;
    if (static_cast<double>(best.missed + best.wrongly_covered) <
        2.5 * price_of_a_condition(wanted) * static_cast<double>(wanted))
        return best;
    Rule parts{{}, best.rule.either_order, best.rule.any_run};
    std::vector<Label> left = labels;
    for (size_t count = 0; count < most_alternatives &&
                           add_alternative(evidence, left, parts, count == 0 ? std::optional(anchor) : std::nullopt);
         ++count)
        consider(rate(evidence, labels, parts));
    return best;
}

Rule learn_cover(const Evidence& evidence, std::vector<Label> labels, size_t most) {
    Rule rule{{}, false, true};
    while (rule.alternatives.size() < most && add_alternative(evidence, labels, rule, std::nullopt)) {
    }
    return rule;
}

}  // namespace bcast
