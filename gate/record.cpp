#include "gate/record.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "defects/defects_file.hpp"
#include "gate/gzip.hpp"
#include "semantics/case_id.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

// The text, which is gzipped, has tabs between fields:
//   /2x3/const:3                       an operand list; they are numbered from 0
//   outcome  STATUSES  CAUSE  DEFECT   numbered likewise
//   cases  add/f32*/opt=off  RUN...    a setup; a run is the lists skipped, the lists in it, and their outcome
//   defect  JSON
namespace bcast {
namespace {

constexpr std::string_view first_line = "bcast record 1";

std::string setup_of(std::string_view head, std::string_view keys) {
    return std::string(head).append("*").append(keys);
}

uint32_t number_below(std::string_view text, size_t limit) {
    const auto number = static_cast<size_t>(parse_integer(text).value_or(-1));
    if (number >= limit) throw InputError("a number is out of range");
    return static_cast<uint32_t>(number);
}

}  // namespace

void Record::read_line(std::string_view line) {
    if (line.starts_with('/')) return void(operands_.number_of(line));
    const auto fields = split(line, '\t');
    if (fields[0] == "defect" && fields.size() == 2) return defects.push_back(parse_json_line(fields[1]));
    if (fields[0] == "outcome" && fields.size() == 4)
        return outcomes_.push_back({parse_statuses(fields[1]), std::string(fields[2]), std::string(fields[3])});
    if (fields[0] != "cases" || fields.size() < 2 || !fields[1].contains('*') ||
        setups_.number_of(fields[1]) != runs_.size())
        throw InputError("a line makes no sense");
    std::vector<Run>& runs = runs_.emplace_back();
    uint32_t next = 0;
    for (size_t i = 2; i < fields.size(); ++i) {
        const auto numbers = split(fields[i], ' ');
        if (numbers.size() != 3) throw InputError("a run makes no sense");
        const uint32_t first = next + number_below(numbers[0], operands_.size() - next);
        next = first + runs.emplace_back(Run{first, number_below(numbers[1], operands_.size() - first + 1),
                                             number_below(numbers[2], outcomes_.size())})
                           .count;
    }
}

Record Record::load(const Path& file) {
    const std::string text = read_gzip(file);
    const auto lines = split(text, '\n');
    if (lines[0] != first_line)
        throw InputError(fmt::format(
            "{} is {}", file.string(),
            lines[0].starts_with("bcast record") ? "of a format that needs a newer bcast" : "not a record of bcast's"));
    Record record;
    try {
        for (size_t i = 1; i + 1 < lines.size(); ++i) record.read_line(lines[i]);
    } catch (const InputError& error) {
        throw InputError(fmt::format("{} is damaged: {}", file.string(), error.what()));
    }
    return record;
}

const Recorded* Record::find(std::string_view id) const {
    if (runs_.empty()) return nullptr;
    const auto [head, operands, keys] = parts_of_id(id);
    const auto setup = setups_.find(setup_of(head, keys));
    const auto list = operands_.find(operands);
    if (!setup || !list) return nullptr;
    const std::vector<Run>& runs = runs_[*setup];
    const auto run = std::partition_point(runs.begin(), runs.end(),
                                          [&](const Run& each) { return each.first + each.count <= *list; });
    return run != runs.end() && run->first <= *list ? &outcomes_[run->outcome] : nullptr;
}

void Record::for_each(const std::function<void(const std::string&, const Recorded&)>& visit) const {
    for (size_t setup = 0; setup < runs_.size(); ++setup) {
        const size_t star = setups_[setup].find('*');
        for (const Run& run : runs_[setup]) {
            for (uint32_t list = run.first; list < run.first + run.count; ++list)
                visit(std::string(setups_[setup]).replace(star, 1, operands_[list]), outcomes_[run.outcome]);
        }
    }
}

std::map<std::string, uint64_t> Record::counts() const {
    std::map<std::string, uint64_t> by_defect;
    for (const std::vector<Run>& runs : runs_) {
        for (const Run& run : runs) by_defect[outcomes_[run.outcome].defect] += run.count;
    }
    return by_defect;
}

void RecordWriter::set(std::string_view id, const Recorded& outcome) {
    const auto [head, operands, keys] = parts_of_id(id);
    cases_[setup_of(head, keys)][operands_.number_of(operands)] = &*outcomes_.insert(outcome).first;
}

std::map<std::string, uint64_t> RecordWriter::counts() const {
    std::map<std::string, uint64_t> by_defect;
    for (const auto& [setup, lists] : cases_) {
        for (const auto& [list, outcome] : lists) ++by_defect[outcome->defect];
    }
    return by_defect;
}

std::string RecordWriter::bytes(const std::vector<Defect>& defects) const {
    // Lists that the same setups have come to lie side by side, which makes the runs long.
    std::vector<std::pair<int64_t, size_t>> uses(operands_.size());
    std::map<Recorded, size_t> outcomes;
    size_t position = 0;
    for (const auto& [setup, lists] : cases_) {
        for (const auto& [list, outcome] : lists) {
            if (uses[list].first-- == 0) uses[list].second = position;
            outcomes.try_emplace(*outcome);
        }
        ++position;
    }
    std::vector<uint32_t> order(operands_.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, [&](uint32_t left, uint32_t right) {
        return std::tie(uses[left], operands_[left]) < std::tie(uses[right], operands_[right]);
    });
    std::string text = std::string(first_line) + "\n";
    std::vector<uint32_t> numbers(order.size());
    for (uint32_t i = 0; i < order.size(); ++i) numbers[order[i]] = i, text += operands_[order[i]] + "\n";
    position = 0;
    for (auto& [outcome, number] : outcomes) {
        number = position++;
        text += fmt::format("outcome\t{}\t{}\t{}\n", statuses_text(outcome.statuses), one_line(outcome.cause, 400),
                            outcome.defect);
    }
    for (const auto& [setup, lists] : cases_) {
        std::vector<std::pair<uint32_t, const Recorded*>> sorted;
        for (const auto& [list, outcome] : lists) sorted.emplace_back(numbers[list], outcome);
        std::ranges::sort(sorted);
        text += "cases\t" + setup;
        for (size_t first = 0, end = 0, next = 0; first < sorted.size(); first = end) {
            while (end < sorted.size() &&
                   sorted[end] ==
                       std::pair(static_cast<uint32_t>(sorted[first].first + end - first), sorted[first].second))
                ++end;
            text +=
                fmt::format("\t{} {} {}", sorted[first].first - next, end - first, outcomes.at(*sorted[first].second));
            next = sorted[end - 1].first + 1;
        }
        text += '\n';
    }
    for (const Defect& defect : defects) text += "defect\t" + to_json_line(defect) + "\n";
    return gzipped(text);
}

}  // namespace bcast
