#include "rules/property.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "semantics/case_id.hpp"
#include "semantics/ops/structure.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace bcast {
namespace {

/// Later operands have only the few properties that say how they are stretched, and the last have none.
constexpr size_t fully_described_operands = 3;
constexpr size_t described_operands = 6;

using Properties = std::vector<PropertyPointer>;
using Measure = std::function<Value(const Facts&)>;

Value to_value(bool flag) {
    return int64_t{flag ? 1 : 0};
}
Value to_value(std::integral auto number) {
    return static_cast<int64_t>(number);
}
Value to_value(std::string_view word) {
    return std::string(word);
}

template <class Function>
Measure measure(Function function) {
    return [function](const Facts& facts) { return to_value(function(facts)); };
}

template <class Function>
Measure of_operand(size_t position, Function function) {
    return [=](const Facts& facts) {
        return position < facts.item.operands.size() ? to_value(function(facts.item.operands[position], facts))
                                                     : Value();
    };
}

template <class Test>
Measure operands_where(Test test) {
    return measure([test](const Facts& facts) {
        return std::ranges::count_if(facts.item.operands, [&](const Operand& each) { return test(each, facts); });
    });
}

template <class Function>
Measure least_of(Function function) {
    return measure([function](const Facts& facts) {
        int64_t least = INT64_MAX;
        for (const Operand& operand : facts.item.operands) least = std::min(least, function(operand, facts));
        return least;
    });
}

template <class Function>
bool alike_in(const Facts& facts, Function function) {
    const auto& operands = facts.item.operands;
    return std::ranges::all_of(operands, [&](const Operand& each) { return function(each) == function(operands[0]); });
}

void add_number(Properties& all, Half half, std::string name, Measure of) {
    all.push_back(std::make_shared<Property>(Property{std::move(name), PropertyKind::number, half, std::move(of)}));
}

void add_flag(Properties& all, Half half, std::string name, std::string denial, Measure of) {
    all.push_back(std::make_shared<Property>(
        Property{std::move(name), PropertyKind::flag, half, std::move(of), std::move(denial)}));
}

void add_word(Properties& all, Half half, std::string name, std::vector<std::string> words, Measure of) {
    all.push_back(std::make_shared<Property>(
        Property{std::move(name), PropertyKind::word, half, std::move(of), "", std::move(words)}));
}

int64_t rank_of(const Operand& operand, const Facts& /*unused*/) {
    return std::ssize(operand.shape);
}
int64_t size_of(const Operand& operand, const Facts& /*unused*/) {
    return element_count(operand.shape);
}

int64_t long_axes(const Shape& shape) {
    return std::ranges::count_if(shape, [](int64_t extent) { return extent != 1; });
}

bool is_stretched_at(const Operand& operand, const Facts& facts, size_t depth) {
    return extent_from_end(facts.pattern_of(operand), depth) != extent_from_end(facts.output, depth);
}

int64_t stretched_axes(const Operand& operand, const Facts& facts) {
    int64_t count = 0;
    for (size_t depth = 0; depth < facts.output.size(); ++depth)
        count += is_stretched_at(operand, facts, depth) ? 1 : 0;
    return count;
}

/// For each axis whose extent is not 1, the set of operands stretched on it. Kernels loop over these.
std::vector<unsigned> stretch_pattern(const Facts& facts) {
    std::vector<unsigned> pattern;
    for (size_t depth = 0; depth < facts.output.size(); ++depth) {
        if (extent_from_end(facts.output, depth) == 1) continue;
        unsigned stretched = 0;
        for (size_t i = 0; i < facts.item.operands.size(); ++i)
            stretched |= (is_stretched_at(facts.item.operands[i], facts, depth) ? 1U : 0U) << i;
        pattern.push_back(stretched);
    }
    return pattern;
}

int64_t merged_rank(const Facts& facts) {
    return std::ssize(facts.merged);
}

bool has_adjacent_full_axes(const Facts& facts) {
    const auto pattern = stretch_pattern(facts);
    return std::adjacent_find(pattern.begin(), pattern.end(),
                              [](unsigned inner, unsigned outer) { return (inner | outer) == 0; }) != pattern.end();
}

/// Whether the shapes would also fit with 1s added at the end and not the front.
bool fit_left_aligned(const Facts& facts) {
    Case padded = facts.item;
    for (Operand& operand : padded.operands) operand.shape.resize(facts.output.size(), 1);
    return padded.output_shape().has_value();
}

struct NamedAxis {
    std::string_view name;
    std::string_view extent;
    /// Counted from the innermost. May lie outside the output.
    int64_t (*depth)(int64_t rank);
};

constexpr std::array<NamedAxis, 4> named_axes{{
    {"the innermost axis", "innermost extent", [](int64_t) { return int64_t{0}; }},
    {"the second innermost axis", "second innermost extent", [](int64_t) { return int64_t{1}; }},
    {"the outermost axis", "outermost extent", [](int64_t rank) { return rank - 1; }},
    {"the channel axis", "channel extent", [](int64_t rank) { return rank - 2; }},
}};

size_t depth_of(const NamedAxis& axis, const Facts& facts) {
    return static_cast<size_t>(axis.depth(std::ssize(facts.output)));
}

bool mixes_types(const Facts& facts) {
    return facts.item.op->form == Form::binary &&
           !alike_in(facts, [](const Operand& each) { return each.type_name(); });
}

void add_setup(Properties& all) {
    const Half half = Half::setup;
    add_word(all, half, "op", names_in(op_table()), measure([](const Facts& facts) { return facts.item.op->name; }));
    add_word(all, half, "type", names_in(type_table),
             measure([](const Facts& facts) { return facts.item.main_operand().type_name(); }));
    add_flag(all, half, "op is variadic", "op is not variadic",
             measure([](const Facts& facts) { return facts.item.op->min_operands() == 1; }));
    add_flag(all, half, "op is a comparison", "op is not a comparison",
             measure([](const Facts& facts) { return facts.item.op->form == Form::comparison; }));
    add_flag(all, half, "type is floating-point", "type is not floating-point",
             measure([](const Facts& facts) { return is_float(facts.item.type()); }));
    add_flag(all, half, "types are mixed", "types are not mixed", measure(mixes_types));
    add_word(all, half, "second type", names_in(type_table), [](const Facts& facts) {
        return mixes_types(facts) ? to_value(facts.item.operands[1].type_name()) : Value();
    });
    for (const KeyInfo& key : key_table()) {
        if (parse_integer(key.values.front())) {
            add_number(all, half, std::string(key.name),
                       measure([&key](const Facts& facts) { return facts.item.number(key.name); }));
        } else {
            add_word(all, half, std::string(key.name), key.values.size() > 1 ? key.values : std::vector<std::string>(),
                     measure([&key](const Facts& facts) { return facts.item.key(key.name); }));
        }
    }
}

void add_whole_shapes(Properties& all) {
    const Half half = Half::operands;
    add_flag(all, half, "shapes are compatible", "shapes are incompatible",
             measure([](const Facts& facts) { return facts.compatible; }));
    add_flag(all, half, "output is empty", "output is not empty",
             measure([](const Facts& facts) { return element_count(facts.output) == 0; }));
    add_flag(all, half, "ranks are equal", "ranks differ", measure([](const Facts& facts) {
                 return alike_in(facts, [](const Operand& each) { return each.shape.size(); });
             }));
    add_flag(all, half, "shapes are equal", "shapes differ", measure([](const Facts& facts) {
                 return alike_in(facts, [](const Operand& each) { return each.shape; });
             }));
    add_number(all, half, "operand count", measure([](const Facts& facts) { return facts.item.operands.size(); }));
    add_number(all, half, "output rank", measure([](const Facts& facts) { return facts.output.size(); }));
    add_number(all, half, "lowest rank", least_of(rank_of));
    add_number(all, half, "stretched operand count",
               operands_where([](const Operand& each, const Facts& facts) { return stretched_axes(each, facts) > 0; }));
    add_number(all, half, "constant count",
               operands_where([](const Operand& each, const Facts&) { return each.source == Source::constant; }));
    add_flag(all, half, "every operand is constant", "not every operand is constant", measure([](const Facts& facts) {
                 return facts.item.count(Source::constant) == facts.item.operands.size();
             }));
    add_number(all, half, "computed operand count",
               operands_where([](const Operand& each, const Facts&) { return is_neighbour(each.source); }));
    const auto is_vector = [](const Operand& each, const Facts&) {
        return each.shape.size() == 1 && each.shape[0] != 1;
    };
    add_number(all, half, "vector count", operands_where(is_vector));
    add_number(all, half, "runtime vector count", operands_where([is_vector](const Operand& each, const Facts& facts) {
                   return each.source != Source::constant && is_vector(each, facts);
               }));
    for (const NamedAxis& axis : named_axes) {
        add_number(all, half, std::string(axis.extent), measure([&axis](const Facts& facts) {
                       return extent_from_end(facts.output, depth_of(axis, facts));
                   }));
    }
    add_flag(all, half, "adjacent axes are full in every operand", "no adjacent axes are full in every operand",
             measure(has_adjacent_full_axes));
    add_flag(all, half, "adjacent axes could merge", "no adjacent axes could merge",
             measure([](const Facts& facts) { return merged_rank(facts) < long_axes(facts.output); }));
    add_number(all, half, "merged rank", measure(merged_rank));
    add_number(all, half, "squeezed rank", measure([](const Facts& facts) { return long_axes(facts.output); }));
}

void add_operand(Properties& all, size_t position) {
    const Half half = Half::operands;
    const auto named = [&](std::string_view phrase) {
        return replace_all(std::string(phrase), "@", std::string(1, operand_letter(position)));
    };
    for (const NamedAxis& axis : std::span(named_axes).first(3)) {
        const std::string merged = replace_all(std::string(axis.name), "axis", "merged axis");
        add_flag(all, half, named("@ is stretched on " + merged), named("@ is not stretched on " + merged),
                 of_operand(position, [&axis, position](const Operand&, const Facts& facts) {
                     const auto depth = static_cast<size_t>(axis.depth(std::ssize(facts.merged)));
                     return depth < facts.merged.size() && (facts.merged[depth] >> position & 1U) != 0;
                 }));
    }
    if (position >= fully_described_operands) return;
    add_word(all, half, named("kind of @"), {operand_kinds.begin(), operand_kinds.end()},
             of_operand(position, kind_of));
    add_word(all, half, named("source of @"), names_in(source_table()),
             of_operand(position, [](const Operand& each, const Facts&) { return info(each.source).name; }));
    add_number(all, half, named("rank of @"), of_operand(position, rank_of));
    add_flag(
        all, half, named("@ is stretched"), named("@ is not stretched"),
        of_operand(position, [](const Operand& each, const Facts& facts) { return stretched_axes(each, facts) > 0; }));
    add_flag(all, half, named("@ has the output rank"), named("@ has a lower rank"),
             of_operand(position, [](const Operand& each, const Facts& facts) {
                 return each.shape.size() == facts.output.size();
             }));
    for (const NamedAxis& axis : named_axes) {
        add_flag(all, half, named(fmt::format("@ is stretched on {}", axis.name)),
                 named(fmt::format("@ is not stretched on {}", axis.name)),
                 of_operand(position, [&axis](const Operand& each, const Facts& facts) {
                     return is_stretched_at(each, facts, depth_of(axis, facts));
                 }));
        add_number(all, half, named(fmt::format("{} of @", axis.extent)),
                   of_operand(position, [&axis](const Operand& each, const Facts& facts) {
                       return extent_from_end(each.shape, depth_of(axis, facts));
                   }));
    }
    add_number(all, half, named("squeezed rank of @"),
               of_operand(position, [](const Operand& each, const Facts&) { return long_axes(each.shape); }));
    add_number(all, half, named("stretched axis count of @"), of_operand(position, stretched_axes));
    add_number(all, half, named("size of @"), of_operand(position, size_of));
}

void add_relations(Properties& all) {
    const Half half = Half::operands;
    add_flag(all, half, "shapes fit when left-aligned", "shapes do not fit when left-aligned",
             measure(fit_left_aligned));
    add_flag(all, half, "shapes fit if any operand may stretch", "shapes do not fit if any operand may stretch",
             measure([](const Facts& facts) {
                 return std::ranges::all_of(facts.item.operands, [&](const Operand& each) {
                     return broadcast(Broadcast::uni, facts.output, facts.pattern_of(each)).has_value();
                 });
             }));
    add_flag(all, half, "the two innermost extents are equal", "the two innermost extents differ",
             measure([](const Facts& facts) {
                 return extent_from_end(facts.output, 0) == extent_from_end(facts.output, 1);
             }));
    add_flag(all, half, "the channel and innermost extents are equal", "the channel and innermost extents differ",
             measure([](const Facts& facts) {
                 return extent_from_end(facts.output, 0) == extent_from_end(facts.output, facts.output.size() - 2);
             }));
    add_flag(all, half, "sizes are equal", "sizes differ", measure([](const Facts& facts) {
                 return alike_in(facts, [](const Operand& each) { return element_count(each.shape); });
             }));
    add_number(all, half, "count of operands stretched on the innermost axis",
               operands_where([](const Operand& each, const Facts& facts) { return is_stretched_at(each, facts, 0); }));
    add_number(all, half, "rank difference", [lowest = least_of(rank_of)](const Facts& facts) {
        return to_value(std::ssize(facts.output) - std::get<int64_t>(lowest(facts)));
    });
    add_number(all, half, "smallest size", least_of(size_of));
    add_number(all, half, "output size", measure([](const Facts& facts) { return element_count(facts.output); }));
    for (const int64_t width : {4, 16}) {
        add_number(all, half, fmt::format("innermost extent modulo {}", width),
                   measure([width](const Facts& facts) { return extent_from_end(facts.output, 0) % width; }));
    }
}

/// If so, the node cannot be deleted, whatever the constant's value.
bool is_widened_by_constant(const Facts& facts) {
    std::vector<Shape> others;
    for (const Operand& operand : facts.item.operands) {
        if (operand.source != Source::constant) others.push_back(facts.pattern_of(operand));
    }
    return !others.empty() && first_long_extents(others) != facts.output;
}

template <class Test>
void add_any_operand(Properties& all, const std::string& what, Test test) {
    add_flag(all, Half::operands, "an operand " + what, "no operand " + what, measure([test](const Facts& facts) {
                 return std::ranges::any_of(facts.item.operands,
                                            [&](const Operand& each) { return test(each, facts); });
             }));
}

void add_any_operands(Properties& all) {
    for (const SourceInfo& source : source_table()) {
        if (source.source == Source::input) continue;
        const std::string what = source.source == Source::constant ? "is constant"
                                 : source.source == Source::same   ? "is repeated"
                                                                   : fmt::format("is from {}", source.name);
        add_any_operand(all, what,
                        [&source](const Operand& each, const Facts&) { return each.is_from(source.source); });
    }
    add_flag(all, Half::operands, "every operand is from conv", "not every operand is from conv",
             measure([](const Facts& facts) {
                 return std::ranges::all_of(facts.item.operands,
                                            [](const Operand& each) { return each.is_from(Source::conv); });
             }));
    add_any_operand(all, "is a scalar", [](const Operand& each, const Facts&) { return each.shape.empty(); });
    add_any_operand(all, "has rank 1", [](const Operand& each, const Facts&) { return each.shape.size() == 1; });
    add_any_operand(all, "is empty", [](const Operand& each, const Facts&) { return element_count(each.shape) == 0; });
    add_any_operand(all, "has one element",
                    [](const Operand& each, const Facts&) { return element_count(each.shape) == 1; });
    add_any_operand(all, "is stretched",
                    [](const Operand& each, const Facts& facts) { return stretched_axes(each, facts) > 0; });
    for (const NamedAxis& axis : named_axes) {
        add_any_operand(all, fmt::format("is stretched on {}", axis.name),
                        [&axis](const Operand& each, const Facts& facts) {
                            return is_stretched_at(each, facts, depth_of(axis, facts));
                        });
    }
}

/// Of the shapes that `then` names. Absent for a case with none.
void add_later_shapes(Properties& all) {
    const auto of_later = [](auto function) -> Measure {
        return [function](const Facts& facts) {
            if (!facts.item.has("then")) return Value();
            const Case later = with_later_shapes(facts.item);
            return to_value(function(facts, Facts(later)));
        };
    };
    add_flag(all, Half::operands, "later shapes are new", "later shapes are the same",
             of_later([](const Facts& first, const Facts& later) {
                 return shapes_text(first.item) != shapes_text(later.item);
             }));
    add_flag(all, Half::operands, "the later output is larger", "the later output is no larger",
             of_later([](const Facts& first, const Facts& later) {
                 return element_count(later.output) > element_count(first.output);
             }));
    add_flag(all, Half::operands, "later operands are stretched otherwise", "later operands are stretched alike",
             of_later([](const Facts& first, const Facts& later) {
                 return stretch_pattern(first) != stretch_pattern(later);
             }));
}

}  // namespace

Facts::Facts(const Case& described) : item(described) {
    auto shape = item.output_shape();
    compatible = shape.has_value();
    if (!item.op->is_elementwise()) pattern = item.op->structure().pattern(item);
    output = compatible ? std::move(*shape) : first_long_extents(pattern.empty() ? item.shapes() : pattern);
    merged = stretch_pattern(*this);
    merged.erase(std::unique(merged.begin(), merged.end()), merged.end());
}

std::string_view kind_of(const Operand& operand, const Facts& facts) {
    const Shape& shape = facts.pattern_of(operand);
    const auto varies_only_at = [&](size_t depth) {
        return long_axes(shape) == 1 && extent_from_end(shape, depth) != 1;
    };
    if (long_axes(shape) == 0) return "single";
    if (varies_only_at(facts.output.size() - 2)) return "per-channel";
    if (stretched_axes(operand, facts) == 0) return "full";
    if (varies_only_at(0)) return "innermost-only";
    return varies_only_at(facts.output.size() - 1) ? "outermost-only" : "mixed";
}

const std::vector<PropertyPointer>& vocabulary() {
    static const Properties all = [] {
        Properties made;
        add_setup(made);
        add_whole_shapes(made);
        for (size_t position = 0; position < described_operands; ++position) add_operand(made, position);
        add_relations(made);
        return made;
    }();
    return all;
}

const std::vector<PropertyPointer>& further_words() {
    static const Properties all = [] {
        Properties made;
        add_flag(made, Half::setup, "type is unsigned", "type is not unsigned", measure([](const Facts& facts) {
                     return info(facts.item.type()).kind == TypeKind::unsigned_integer;
                 }));
        add_number(made, Half::operands, "rank without leading ones", measure([](const Facts& facts) {
                       return facts.output.end() -
                              std::ranges::find_if(facts.output, [](int64_t extent) { return extent != 1; });
                   }));
        add_any_operands(made);
        for (size_t position = 0; position < 2; ++position) {
            const std::string is = operand_letter(position) + std::string(" is ");
            add_flag(made, Half::operands, is + "a column", is + "not a column",
                     of_operand(position, [](const Operand& each, const Facts&) {
                         return extent_from_end(each.shape, 0) == 1 && extent_from_end(each.shape, 1) > 1;
                     }));
        }
        add_later_shapes(made);
        add_flag(made, Half::setup, "op is elementwise", "op is not elementwise",
                 measure([](const Facts& facts) { return facts.item.op->is_elementwise(); }));
        add_flag(made, Half::setup, "type is quantised", "type is not quantised",
                 measure([](const Facts& facts) { return is_quantised(facts.item.type()); }));
        add_flag(made, Half::operands, "a constant widens the result", "no constant widens the result",
                 measure(is_widened_by_constant));
        return made;
    }();
    return all;
}

const PropertyPointer& case_property() {
    static const PropertyPointer property = std::make_shared<Property>(
        Property{"case", PropertyKind::word, Half::both, [](const Facts& facts) { return Value(to_id(facts.item)); }});
    return property;
}

PropertyPointer foreign_key_property(const std::string& key) {
    return std::make_shared<Property>(
        Property{"key " + key, PropertyKind::word, Half::setup,
                 [key](const Facts& facts) { return to_value(facts.item.has(key) ? facts.item.key(key) : "unset"); }});
}

}  // namespace bcast
