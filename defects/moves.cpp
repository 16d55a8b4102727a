#include "defects/moves.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "defects/edits.hpp"
#include "rules/rule.hpp"
#include "semantics/case_id.hpp"
#include "semantics/neighbours/consumers.hpp"

namespace bcast {
namespace {

constexpr std::array plainest_types{Type::f32, Type::i32, Type::f16, Type::i64, Type::u32, Type::u8};

int64_t type_rank(const Op& op, Type type) {
    if (type == op.main_type()) return 0;
    const auto* plain = std::ranges::find(plainest_types, type);
    return 1 + (plain - plainest_types.begin()) + (plain == plainest_types.end() ? static_cast<int>(type) : 0);
}

/// Sum comes straight after Add, as the plainest op that takes any number of operands.
int64_t op_rank(const Op& op) {
    return op.name == "sum" ? 1 : 2 * static_cast<int64_t>(position_of(op));
}

/// Whether two ops are likely to share code. Between others, the same failure would be a coincidence.
bool are_akin(const Op& one, const Op& other) {
    const auto is_extreme = [](const Op& op) { return op.fill == Fill::largest || op.fill == Fill::smallest; };
    return one.fill == other.fill || one.onnx_name == other.onnx_name || (is_extreme(one) && is_extreme(other));
}

class Moves {
public:
    explicit Moves(const Case& from)
        : from_(from), complexity_(complexity_of(from)), valid_(from.output_shape().has_value()) {
        drop_context();
        change_op_and_type();
        simplify_ranks();
        simplify_extents();
    }

    std::vector<Move> moves;

private:
    void add(Case item, std::string context = {}) {
        if (!can_be_run(item) || item.output_shape().has_value() != valid_) return;
        const Complexity complexity = complexity_of(item);
        if (complexity < complexity_ && ids_.insert(complexity.second).second)
            moves.push_back({std::move(item), std::move(context)});
    }

    void drop_context() {
        if (from_.has("then")) add(without_key(with_later_shapes(from_), "then"));
        for (const auto& [name, value] : from_.keys) add(without_key(from_, name), name);
        if (from_.has("beyond")) {
            for (const char* lower : {"24", "32"}) add(with_key(from_, "beyond", lower));
        }
        for (size_t i = from_.operands.size(); i-- > 0 && from_.operands.size() > 2;) add(without_operand(from_, i));
        for (size_t i = 0; from_.op->min_operands() == 1 && from_.operands.size() > 2 && i < from_.operands.size(); ++i)
            add(with_others_joined(from_, i));
        if (from_.operands.size() == 1 && !from_.has("then")) {
            Case pair = from_;
            pair.operands.push_back({Source::input, from_.type(), from_.operands[0].shape});
            add(std::move(pair));
        }
        for (size_t i = 0; i < from_.operands.size(); ++i) {
            const Source source = from_.operands[i].source;
            add(with_source(from_, i, usual_source(*from_.op, i)),
                fmt::format("{} {}", operand_letter(i), info(source).name));
        }
        for (size_t i = 0; i < from_.operands.size(); ++i) {
            const Operand& operand = from_.operands[i];
            for (size_t link = 0; !operand.earlier.empty() && link <= operand.earlier.size(); ++link)
                add(without_link(from_, i, link));
            if (is_neighbour(operand.source)) add(with_source(from_, i, Source::constant));
        }
        simplify_neighbours();
    }

    /// Many nodes can hide an operand's origin or follow the op. The plainest of them stand for the rest.
    void simplify_neighbours() {
        for (size_t i = 0; i < from_.operands.size(); ++i) {
            const Source source = from_.operands[i].source;
            if (source <= Source::l2) continue;
            const auto is_alike = [&](const SourceInfo& other) {
                return is_neighbour(other.source) && other.node->fidelity == info(source).node->fidelity &&
                       other.node->takes_any_type == info(source).node->takes_any_type &&
                       other.node->may_be_zero == info(source).node->may_be_zero;
            };
            for (const SourceInfo& other : source_table()) {
                Case changed = from_;
                changed.operands[i].source = other.source;
                if (other.source < source && is_alike(other)) add(std::move(changed));
            }
        }
        for (const char* plainer : {"relu", "add"}) {
            if (from_.has("after") && !consumer_of(from_)->is_seen_through) add(with_key(from_, "after", plainer));
        }
        if (from_.key("after") == "reuse_last") add(with_key(from_, "after", "reuse_first"));
        if (from_.key("after") == "reuse_last" && from_.operands.size() == 2)
            add(with_key(with_first_two_swapped(from_), "after", "reuse_first"));
        for (const char* counted : {"axes", "runs", "threads"}) {
            if (from_.has(counted)) add(with_key(from_, counted, "2"));
        }
        if (from_.key("declared") == "partly") add(with_key(from_, "declared", "symbolic"));
    }

    void change_op_and_type() {
        for (const Op& op : op_table()) {
            if (op.name != "add" && op.name != "sum" && op.name != "max" && !are_akin(op, *from_.op)) continue;
            const Case changed = with_op(from_, op);
            if (from_.op->has_parameter && changed.operands.size() > 1) add(with_source(changed, 1, Source::input));
            const bool is_like = !from_.op->has_parameter && changed.operands.size() == from_.operands.size();
            add(changed, op.name == "add" && is_like ? "op" : "");
        }
        add(with_type(from_, from_.op->main_type()), "type");
        add(with_type(from_, from_.type()));
        if (from_.type() == Type::qu8) add(with_type(from_, Type::qi8));
        for (const Type type : plainest_types) {
            if (!from_.has_mixed_types()) add(with_type(from_, type));
            Case mixed = with_type(from_, type);
            mixed.operands.back().type = from_.operands.back().type;
            if (from_.has_mixed_types()) add(mixed);
            mixed = from_;
            mixed.operands.back().type = type;
            if (from_.has_mixed_types()) add(mixed);
        }
    }

    void simplify_ranks() {
        Case padded = from_;
        for (size_t i = 0; i < from_.operands.size(); ++i)
            padded = with_rank(padded, i, std::max<size_t>(2, from_.operands[i].shape.size()));
        add(padded);
        for (size_t i = 0; i < from_.operands.size(); ++i) {
            for (const size_t rank : {2, 1}) {
                if (from_.operands[i].shape.size() < rank) add(with_rank(from_, i, rank));
            }
        }
        for (size_t depth = rank_of(from_); depth-- > 0;) add(without_axis(from_, depth));
        for (size_t i = 0; i < from_.operands.size(); ++i) {
            if (from_.operands[i].shape.size() > 2) add(with_rank(from_, i, from_.operands[i].shape.size() - 1));
        }
    }

    void simplify_extents() {
        Case all_two = from_;
        for (size_t depth = 0; depth < rank_of(from_); ++depth) {
            if (widest_at(from_, depth) > 2) all_two = with_extents(all_two, depth, widest_at(from_, depth), 2);
        }
        add(all_two);
        for (size_t depth = rank_of(from_); depth-- > 0;) {
            std::set<int64_t, std::greater<>> extents;
            for (const Operand& operand : from_.operands) extents.insert(extent_from_end(operand.shape, depth));
            if (from_.has("then")) extents.insert(widest_at(with_later_shapes(from_), depth));
            for (const int64_t extent : extents) {
                for (const int64_t smaller : {int64_t{1}, int64_t{2}, int64_t{3}, extent / 2, extent * 7 / 8}) {
                    if (smaller > 0 && extent != 1) add(with_extents(from_, depth, extent, smaller));
                }
            }
        }
        for (size_t i = 0; i < from_.operands.size(); ++i) {
            for (size_t depth = 0; depth < from_.operands[i].shape.size(); ++depth)
                add(with_extent(from_, i, depth, 1));
        }
        if (!from_.op->is_elementwise()) return simplify_tied_extents();
        if (from_.operands.size() > 1) add(with_first_two_swapped(from_));
    }

    /// Extents that must be equal may lie on different axes: any two, or all that are equal, shrink together.
    void simplify_tied_extents() {
        Case changed = from_;
        std::vector<int64_t*> places;
        for (Operand& operand : changed.operands) {
            for (int64_t& extent : operand.shape) places.push_back(&extent);
        }
        const auto shrink = [&](const std::vector<int64_t*>& tied) {
            const int64_t extent = *tied.front();
            for (const int64_t smaller : {int64_t{1}, int64_t{2}, extent / 2, extent}) {
                for (int64_t* place : tied) *place = smaller;
                if (smaller < extent) add(changed);
            }
        };
        for (size_t first = 0; first < places.size(); ++first) {
            std::vector<int64_t*> all{places[first]};
            for (size_t second = first + 1; *places[first] > 1 && second < places.size(); ++second) {
                if (*places[second] == *places[first]) shrink({places[first], all.emplace_back(places[second])});
            }
            if (all.size() > 2) shrink(all);
        }
    }

    const Case& from_;
    Complexity complexity_;
    bool valid_;
    std::set<std::string> ids_;
};

}  // namespace

Complexity complexity_of(const Case& item) {
    enum : uint8_t { keys, neighbours, operands, op, types, sources, empties, low_ranks, ranks, extents, order };
    std::array<int64_t, 11> measures{};
    measures[keys] = 100 * std::ssize(item.keys) + (item.has("beyond") ? item.number("beyond") : 0);
    if (const Consumer* consumer = consumer_of(item); consumer != nullptr && !consumer->is_seen_through)
        ++measures[keys];
    for (const auto& [name, value] : item.keys) {
        const bool is_counted = name == "axes" || name == "runs" || name == "threads";
        if ((is_counted && value != "2") || value == "partly" || value == "reuse_last") ++measures[keys];
    }
    measures[operands] = std::abs(std::ssize(item.operands) - 2);
    measures[op] = op_rank(*item.op);
    measures[types] = 20 * type_rank(*item.op, item.type()) +
                      (item.has_mixed_types() ? 1000 + type_rank(*item.op, item.operands.back().type) : 0);
    const Case later = item.has("then") ? with_later_shapes(item) : Case();
    for (const Operand& operand : later.operands) measures[extents] += element_count(operand.shape);
    for (size_t i = 0; i < item.operands.size(); ++i) {
        const Operand& operand = item.operands[i];
        measures[neighbours] += is_neighbour(operand.source) ? static_cast<int>(operand.source) : 0;
        measures[neighbours] += 100 * std::ssize(operand.earlier);
        measures[sources] += operand.source == usual_source(*item.op, i) ? 0 : 1;
        measures[empties] += std::ranges::count(operand.shape, 0);
        measures[low_ranks] += std::max<int64_t>(0, 2 - std::ssize(operand.shape));
        measures[ranks] += std::ssize(operand.shape);
        for (const int64_t extent : operand.shape) measures[extents] += extent;
        // As models have them: a computed operand first, a constant last, and the larger before the smaller.
        const int64_t belongs_first = is_neighbour(operand.source)         ? 2000
                                      : operand.source == Source::constant ? 0
                                                                           : 1000;
        measures[order] +=
            static_cast<int64_t>(i) *
            (belongs_first + std::min<int64_t>(element_count(operand.shape), 900) + std::ssize(operand.shape));
    }
    return {measures, to_id(item)};
}

std::vector<Move> simpler_cases(const Case& item) {
    return Moves(item).moves;
}

}  // namespace bcast
