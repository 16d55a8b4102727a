#include "defects/title.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "defects/circumstance.hpp"
#include "defects/literals.hpp"
#include "semantics/case_id.hpp"
#include "semantics/cause.hpp"
#include "semantics/neighbours/neighbour.hpp"
#include "support/error.hpp"
#include "support/hash.hpp"
#include "support/text.hpp"

namespace bcast {
namespace {

constexpr size_t most_circumstances = 3;

struct Subject {
    std::string words;
    bool plural;
};

std::vector<std::string> names_of(const std::vector<const Op*>& ops) {
    std::vector<std::string> names;
    for (const Op* op : ops) {
        const std::string name(op->name == "fmod" ? "Fmod" : op->onnx_name);
        if (!std::ranges::contains(names, name)) names.push_back(name);
    }
    return names;
}

Subject subject_for(const Defect& defect, const std::vector<const Op*>& ops) {
    const std::vector<std::string> names = names_of(ops);
    const size_t most_named = cause_matters(defect.status) ? 4 : 8;
    const Conjunction& conditions = defect.when.alternatives.front();
    if (names.size() > most_named && defect.when.condition_count() == 1 && conditions.size() == 1 &&
        conditions[0].property->name == "op" && conditions[0].relation == Relation::none_of) {
        std::vector<const Op*> others;
        for (const std::string& name : words_in(conditions[0])) others.push_back(find_named(op_table(), name));
        std::ranges::sort(others);
        return {"Ops other than " + listed(names_of(others), "and"), true};
    }
    const auto all_are = [&](auto test) { return std::ranges::all_of(ops, test); };
    if (names.size() >= 4 && all_are([](const Op* op) { return op->min_operands() == 1; }))
        return {"Variadic ops", true};
    if (names.size() >= 4 && all_are([](const Op* op) { return op->form == Form::comparison; }))
        return {"Comparisons", true};
    if (names.size() <= most_named) return {listed(names, "and"), names.size() > 1};
    return {names.size() >= 12 ? "Most ops" : fmt::format("{} and {} other ops", names.front(), names.size() - 1),
            true};
}

/// With "|" between the singular and the plural where they differ.
std::string_view wrong_value_verb(CauseKind kind) {
    switch (kind) {
        case CauseKind::strides:
            return "reads|read @ with the wrong strides";
        case CauseKind::elements:
            return "reads|read the wrong elements of @";
        case CauseKind::swapped:
            return "swaps|swap the operands";
        case CauseKind::left_out:
            return "leaves|leave out @";
        case CauseKind::scaled:
            return "scales|scale the result wrongly";
        case CauseKind::offset:
            return "is|are off by #";
        case CauseKind::untruncated:
            return "does|do not truncate";
        case CauseKind::precision:
            return "is|are computed in #";
        case CauseKind::unwritten:
            return "leaves|leave output unwritten";
        default:
            return "gives|give wrong values";
    }
}

std::string_view verb_for(Status status, CauseKind kind) {
    switch (status) {
        case Status::wrong_value:
            return wrong_value_verb(kind);
        case Status::wrong_shape:
            return kind == CauseKind::rank ? "gives|give a result of the wrong rank"
                                           : "gives|give a result of the wrong shape";
        case Status::wrong_type:
            return kind == CauseKind::type ? "returns|return #" : "returns|return the wrong type";
        case Status::crash:
            return "crashes|crash";
        case Status::timeout:
            return "hangs|hang";
        case Status::unstable:
            return kind == CauseKind::overrun   ? "writes|write outside a buffer"
                   : kind == CauseKind::damage  ? "damages|damage later cases"
                   : kind == CauseKind::company ? "fails|fail in the company of other cases"
                                                : "fails|fail now and then";
        case Status::accepted_invalid:
            return "accepts|accept incompatible shapes";
        case Status::runtime_error:
            return "is|are refused";
        case Status::fallback:
            return "falls|fall back to the CPU";
        case Status::unproved:
            return "cannot|cannot be shown to run on the device";
        default:
            return "is|are not supported";
    }
}

std::string operand_in_words(const Case& witness, std::string_view particulars) {
    const size_t position = particulars.empty() ? SIZE_MAX : particulars[0] - 'a';
    if (position >= witness.operands.size() || witness.operands.size() > 2) return "an operand";
    if (witness.op->name == "prelu" && position == 1) return "its slope";
    if (witness.operands[position].source == Source::constant && witness.count(Source::constant) == 1)
        return "its constant";
    return witness.operands[position].shape.size() == 1 ? "an operand of rank 1" : "an operand";
}

std::string predicate_for(const Defect& defect, const Case& witness, bool plural, bool cause_is_typical) {
    CauseKind kind = kind_of_cause(defect.shown.cause);
    // A wrong bool is often what some narrower type would give too.
    const bool may_be_luck =
        kind == CauseKind::precision && witness.op->form == Form::comparison && witness.type() == Type::f32;
    if (!cause_is_typical || may_be_luck) kind = CauseKind::unexplained;
    const std::string_view verb = verb_for(defect.status, kind);
    const size_t bar = verb.find('|');
    const size_t space = std::min(verb.size(), verb.find(' '));
    std::string words =
        std::string(plural ? verb.substr(bar + 1, space - bar - 1) : verb.substr(0, bar)).append(verb.substr(space));
    const std::string_view particulars = particulars_of(defect.shown.cause);
    words = replace_all(replace_all(words, "@", operand_in_words(witness, particulars)), "#", particulars);
    return plural ? replace_all(words, " its ", " their ") : words;
}

bool names_a_neighbour(const Condition& condition) {
    const std::string& name = condition.property->name;
    if (name.starts_with("computed operand") || name.contains("operand is from")) return true;
    const auto is_computed = [](const std::string& word) {
        return word != "input" && word != "const" && word != "same";
    };
    const std::vector<std::string> words = words_in(condition);
    return name.starts_with("source of") && condition.relation == Relation::one_of &&
           std::ranges::all_of(words, is_computed);
}

bool excludes_plain_sources(const Condition& condition) {
    return condition.property->name.starts_with("source of") && !condition.accepts("input") &&
           !condition.accepts("const");
}

bool turns_on_types(const Rule& rule) {
    const auto is_of_type = [](const Condition& each) { return each.property->name.contains("type"); };
    return rule.alternatives.size() > 1 && std::ranges::all_of(rule.alternatives, [&](const Conjunction& each) {
               return std::ranges::any_of(each, is_of_type);
           });
}

std::string by_example(const Defect& defect, const Case& witness) {
    if (turns_on_types(defect.when) && !witness.has_mixed_types() && witness.type() != witness.op->main_type())
        return fmt::format(" for some types, such as {}", info(witness.type()).name);
    std::vector<std::string> shapes;
    bool is_trivial = true;
    for (const Operand& operand : witness.operands) {
        shapes.push_back(fmt::format("[{}]", fmt::join(operand.shape, ",")));
        is_trivial = is_trivial && operand.shape == Shape{1, 1};
    }
    const char* lead = defect.status == Status::accepted_invalid ? " such as " : " for shapes such as ";
    return is_trivial || shapes.size() > 3 || !cause_matters(defect.status) ? " in some cases"
                                                                            : lead + listed(shapes, "and");
}

std::string types_in(const Defect& defect, const Case& witness) {
    for (const Condition& condition : defect.when.alternatives.front()) {
        if (condition.property->name == "type" && condition.relation == Relation::one_of &&
            defect.when.alternatives.size() == 1)
            return " of " + listed(words_in(condition), "or");
        if (condition.property->name == "type is quantised" && condition.accepts(int64_t{1}))
            return " of quantised types";
        if (condition.property->name == "type is floating-point")
            return condition.accepts(int64_t{1}) ? " of floats" : " of integers";
    }
    if (witness.has_mixed_types()) return " of mixed types";
    if (turns_on_types(defect.when)) return {};
    const bool is_needed = defect.tested && witness.type() != witness.op->main_type() && cause_matters(defect.status);
    return is_needed ? fmt::format(" of {}", info(witness.type()).name) : "";
}

}  // namespace

std::string title_for(const Defect& defect, const std::vector<const Op*>& ops, bool cause_is_typical) {
    const Case witness = parse_recorded_case(defect.witness);
    const Conjunction& conditions = defect.when.alternatives.front();
    const auto [subject, plural] = subject_for(defect, ops);
    const std::string predicate = predicate_for(defect, witness, plural, cause_is_typical);
    std::vector<std::string> neighbours;
    const bool neighbours_matter =
        (defect.tested && cause_matters(defect.status)) || std::ranges::any_of(conditions, names_a_neighbour);
    for (const Operand& operand : witness.operands) {
        if (!neighbours_matter || !is_neighbour(operand.source)) continue;
        std::vector<std::string> nodes;
        for (const Source source : operand.origin()) nodes.emplace_back(info(source).node->words);
        neighbours.push_back(join(nodes, " then "));
    }
    if (neighbours.size() == 2 && neighbours[0] == neighbours[1])
        neighbours = {!neighbours[0].contains(' ') ? "two " + neighbours[0] + "s" : neighbours[0] + " on both sides"};
    const std::string types = types_in(defect, witness);
    std::vector<std::string> circumstances;
    std::vector<std::string> of_shapes;
    bool is_plain = defect.when.alternatives.size() == 1;
    for (const Condition& condition : conditions) {
        const auto is_shared = [&](const Conjunction& other) {
            return std::ranges::any_of(other,
                                       [&](const Condition& each) { return to_text(each) == to_text(condition); });
        };
        const bool is_said =
            condition.property == case_property() || (condition.property->name == "type" && !types.empty()) ||
            ((names_a_neighbour(condition) || excludes_plain_sources(condition)) && !neighbours.empty());
        std::string words = is_said ? "" : circumstance(condition, defect.status);
        if (words.contains("constant") && predicate.contains("constant")) continue;
        if (words.empty() || !std::ranges::all_of(defect.when.alternatives, is_shared)) continue;
        const bool is_context = cost_of(condition) < 1;
        is_plain = is_plain && (is_context || (cost_of(condition) < 1.25 && !words.contains("kind of")));
        (is_context ? circumstances : of_shapes).push_back(std::move(words));
    }
    // A condition that takes a rule's own words to say is left to the rule.
    is_plain = is_plain && of_shapes.size() < most_circumstances &&
               circumstances.size() + of_shapes.size() <= most_circumstances;
    if (is_plain) circumstances.insert(circumstances.end(), of_shapes.begin(), of_shapes.end());
    return fmt::format("{}{}{} {}{}{}", subject, types, neighbours.empty() ? "" : " after " + listed(neighbours, "and"),
                       predicate, is_plain ? "" : by_example(defect, witness),
                       circumstances.empty() ? "" : " when " + listed(circumstances, "and"));
}

std::string id_for(const Defect& defect) {
    const Case witness = parse_recorded_case(defect.witness);
    std::string id = replace_all(std::string(witness.op->name), "_", "-");
    if (witness.type() != witness.op->main_type()) id += fmt::format("-{}", info(witness.type()).name);
    const auto computed =
        std::ranges::find_if(witness.operands, [](const Operand& each) { return is_neighbour(each.source); });
    if (computed != witness.operands.end()) id += fmt::format("-{}", info(computed->source).name);
    return fmt::format("{}-{:04x}", id, mix(hash_text(defect.witness), hash_text(info(defect.status).name)) >> 48U);
}

}  // namespace bcast
