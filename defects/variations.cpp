#include "defects/variations.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "defects/edits.hpp"
#include "rules/rule.hpp"
#include "semantics/case_id.hpp"
#include "semantics/neighbours/neighbour.hpp"
#include "support/dice.hpp"
#include "support/text.hpp"

namespace bcast {
namespace {

constexpr int64_t usual_largest_bytes = 64 << 10;

/// Keys that most engines act on, with values worth trying.
const std::vector<std::pair<std::string_view, std::string_view>> common_keys{
    {"after", "relu"},        {"after", "add"},      {"after", "mul"},     {"after", "concat"}, {"opt", "off"},
    {"beyond", "24"},         {"beyond", "32"},      {"beyond", "53"},     {"runs", "2"},       {"threads", "2"},
    {"declared", "symbolic"}, {"constants", "ones"}, {"quant", "qlinear"}, {"axes", "2"}};

class Steps {
public:
    explicit Steps(const Case& from) : from_(from), ids_{to_id(from)} {
        vary_context();
        vary_shapes();
        vary_op_and_type();
    }

    std::vector<Variation> all;

private:
    void add(Case item, std::string aspect, std::string difference) {
        if (can_be_run(item) && ids_.insert(to_id(item)).second)
            all.push_back({std::move(item), std::move(aspect), std::move(difference)});
    }

    void add_shape(Case item, size_t position, std::string aspect) {
        const Shape& shape = item.operands[position].shape;
        const std::string difference =
            fmt::format("with {} as {}", operand_letter(position), shape.empty() ? "a scalar" : to_text(shape));
        add(std::move(item), std::move(aspect), difference);
    }

    void vary_context() {
        for (size_t i = 0; i < from_.operands.size(); ++i) {
            const Source source = from_.operands[i].source;
            const char letter = operand_letter(i);
            const Origin chain = from_.operands[i].origin();
            for (size_t link = 0; chain.size() > 1 && link < chain.size(); ++link)
                add(without_link(from_, i, link), "link",
                    fmt::format("without the {} before {}", info(chain[link]).node->words, letter));
            const bool is_only = is_neighbour(source) && from_.count(source) == 1 && chain.size() == 1;
            add(with_source(from_, i, Source::input), is_neighbour(source) ? "neighbour" : "source",
                is_only ? fmt::format("without the {}", info(source).node->words)
                        : fmt::format("with {} as an input", letter));
            add(with_source(from_, i, Source::constant), is_neighbour(source) ? "neighbour" : "source",
                fmt::format("with {} as a constant", letter));
        }
        for (const auto& [name, value] : from_.keys)
            add(without_key(from_, name), name, fmt::format("without {}={}", name, value));
        for (size_t i = from_.operands.size(); i-- > 0;)
            add(without_operand(from_, i), "operands", fmt::format("without {}", operand_letter(i)));
        for (const auto& [name, value] : common_keys)
            add(with_key(from_, name, value), name == "opt" ? "opt" : "key", fmt::format("with {}={}", name, value));
    }

    void vary_shapes() {
        for (size_t i = from_.operands.size(); i-- > 0;) {
            const Shape& shape = from_.operands[i].shape;
            for (size_t depth = 0; depth < shape.size(); ++depth) {
                for (const Operand& other : from_.operands)
                    add_shape(with_extent(from_, i, depth, extent_from_end(other.shape, depth)), i, "shape");
                for (const int64_t extent : {1, 2}) add_shape(with_extent(from_, i, depth, extent), i, "shape");
            }
            for (const Operand& other : from_.operands) {
                Case alike = from_;
                alike.operands[i].shape = other.shape;
                add_shape(alike, i, "shape");
            }
            add_shape(with_rank(from_, i, shape.size() + 1), i, "rank");
            if (!shape.empty()) add_shape(with_rank(from_, i, shape.size() - 1), i, "rank");
        }
        for (size_t depth = 0; depth < rank_of(from_); ++depth) {
            const int64_t extent = widest_at(from_, depth);
            for (const int64_t other : {int64_t{1}, extent + 1, extent - 1}) {
                const Case changed = with_extents(from_, depth, extent, other);
                if (other > 0)
                    add(changed, "extent",
                        "with the shapes " +
                            replace_all(shapes_text(changed), "/", from_.operands.size() > 2 ? ", " : " and "));
            }
        }
        if (from_.operands.size() > 1 && from_.op->is_elementwise())
            add(with_first_two_swapped(from_), "order", "with a and b swapped");
    }

    void vary_op_and_type() {
        for (const Type type : {Type::f32, Type::i32})
            add(with_type(from_, type), "type", fmt::format("in {}", info(type).name));
        for (const Op& op : op_table()) add(with_op(from_, op), "op", fmt::format("as {}", op.name));
        for (const TypeInfo& type : type_table)
            add(with_type(from_, type.type), "type", fmt::format("in {}", type.name));
    }

    const Case& from_;
    std::set<std::string> ids_;
};

int64_t any_extent(Dice& dice) {
    constexpr std::array<int64_t, 16> extents{2, 2, 2, 3, 3, 3, 4, 4, 5, 6, 7, 8, 9, 12, 17, 65};
    return dice.any_of(extents);
}

/// Keeps which operands are stretched where, and which extents clash.
Case with_other_extents(const Case& from, Dice& dice) {
    // Equal extents let a wrong axis pass for the right one.
    const int64_t common = dice.below(3) == 0 ? 2 + static_cast<int64_t>(dice.below(4)) : 0;
    Case item = from;
    for (size_t depth = 0; depth < rank_of(from); ++depth) {
        const int64_t widest = widest_at(from, depth);
        const int64_t extent = rank_of(from) > 6 ? 2 + static_cast<int64_t>(dice.below(4) / 3)
                               : common > 0      ? common
                                                 : any_extent(dice);
        if (widest > 1 && (widest < 100 || dice.below(2) == 0)) item = with_extents(item, depth, widest, extent);
    }
    return item;
}

Case with_other_pattern(Case item, Dice& dice) {
    item.keys.erase("then");
    Shape full(6);
    for (int64_t& extent : full) extent = 2 + static_cast<int64_t>(dice.below(3));
    for (Operand& operand : item.operands) {
        const size_t least = info(operand.source).min_rank;
        operand.shape.assign(full.end() - static_cast<ptrdiff_t>(least + dice.below(6 - least)), full.end());
        for (int64_t& extent : operand.shape) extent = dice.below(5) < 2 ? 1 : extent;
    }
    return item;
}

Case with_random_change(Case item, Dice& dice) {
    const size_t position = dice.below(item.operands.size());
    const size_t rank = item.operands[position].shape.size();
    const size_t depth = dice.below(std::max<size_t>(rank, 1));
    const int64_t widest = widest_at(item, depth);
    switch (dice.below(16)) {
        case 0:
        case 1:
        case 2:
        case 3:
            return with_extent(item, position, depth,
                               extent_from_end(item.operands[position].shape, depth) != 1 ? 1
                               : widest > 1                                               ? widest
                                                                                          : any_extent(dice));
        case 4:
            return with_rank(item, position, rank + 1);
        case 5:
            return with_extent(with_rank(item, position, rank + 1), position, rank,
                               std::max<int64_t>(widest_at(item, rank), 2));
        case 6:
            return with_rank(item, position, std::max<size_t>(rank, 1) - 1);
        case 7:
        case 8:
            return with_other_pattern(item, dice);
        case 9:
        case 10:
            return with_op(item, op_table()[dice.below(op_table().size())]);
        case 11:
            return with_type(item, dice.any_of(type_table).type);
        case 12:
            return with_source(item, position,
                               dice.below(3) == 0   ? dice.any_of(source_table()).source
                               : dice.below(2) == 0 ? Source::input
                                                    : Source::constant);
        case 13: {
            const auto [name, value] = dice.any_of(common_keys);
            return item.has(name) ? without_key(item, name) : with_key(item, name, value);
        }
        case 14:
            if (item.op->min_operands() > 1 || item.has("then"))
                return item.operands.size() > 1 ? with_first_two_swapped(item) : item;
            if (dice.below(2) == 0 && item.operands.size() > 1) return without_operand(item, position);
            item.operands.push_back(item.operands[position]);
            return item;
        default:
            return with_extents(item, depth, widest,
                                widest == 1 ? any_extent(dice) : static_cast<int64_t>(dice.below(4) > 0));
    }
}

}  // namespace

std::vector<Variation> one_step_from(const Case& item) {
    return Steps(item).all;
}

std::optional<Case> random_variation(const Case& item, uint64_t seed) {
    Dice dice(seed);
    Case varied = item;
    for (size_t changes = dice.below(3); changes > 0; --changes) {
        Case changed = with_random_change(varied, dice);
        if (item.output_shape()) changed = refitted(std::move(changed), seed);
        if (can_be_run(changed)) varied = std::move(changed);
    }
    varied = with_other_extents(varied, dice);
    if (item.output_shape()) varied = refitted(std::move(varied), seed);
    // Incompatible shapes are a dimension of their own, which a change should not stumble into.
    const bool is_fit = can_be_run(varied) && (varied.output_shape() || !item.output_shape()) &&
                        total_bytes(varied) <= std::max(usual_largest_bytes, total_bytes(item));
    return is_fit ? std::optional(varied) : std::nullopt;
}

}  // namespace bcast
