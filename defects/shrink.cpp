#include "defects/shrink.hpp"

#include <algorithm>
#include <utility>

#include "semantics/well_formed.hpp"

namespace bcast {
namespace {

/// Copies of a case, each with one thing made simpler. Bolder steps come first.
class Simplifications {
public:
    explicit Simplifications(const Case& from) : from_(from) {
        for (const auto& key : from.keys) {
            if (key.first != "via") add([&](Case& item) { item.keys.erase(key.first); });
        }
        for (size_t i = from.operands.size(); i-- > 0;) simplify_operand(i);
        size_t rank = 0;
        for (const Operand& operand : from.operands) rank = std::max(rank, operand.shape.size());
        for (size_t depth = rank; depth-- > 0;) simplify_axis(depth);
        for (size_t i = 0; i < from.operands.size(); ++i) simplify_shape(i);
    }

    std::vector<Case> cases;

private:
    template <class Change>
    void add(Change change) {
        Case item = from_;
        change(item);
        if (item.output_shape().has_value() == from_.output_shape().has_value() && flaw_of(item).empty())
            cases.push_back(std::move(item));
    }

    void simplify_operand(size_t i) {
        if (from_.operands.size() > from_.op->min_operands() && !from_.has("then")) {
            add([&](Case& item) { item.operands.erase(item.operands.begin() + static_cast<ptrdiff_t>(i)); });
        }
        const bool usual_constant = from_.op->has_parameter && i == 1 && from_.operands[i].source == Source::constant;
        if (from_.operands[i].source != Source::input && !usual_constant)
            add([&](Case& item) { item.operands[i].source = Source::input; });
    }

    void simplify_axis(size_t depth) {
        const auto for_each_extent = [&](auto change) {
            add([&](Case& item) {
                for (Operand& operand : item.operands) {
                    if (depth < operand.shape.size())
                        change(operand.shape, operand.shape.end() - static_cast<ptrdiff_t>(depth) - 1);
                }
            });
        };
        for_each_extent([](Shape& shape, Shape::iterator extent) { shape.erase(extent); });
        int64_t largest = 0;
        for (const Operand& operand : from_.operands)
            largest = std::max(largest, extent_from_end(operand.shape, depth));
        for (const int64_t smaller : {int64_t{1}, int64_t{2}, int64_t{3}, largest / 2, largest * 7 / 8}) {
            if (smaller < 1 || smaller >= largest) continue;
            for_each_extent(
                [&](Shape& /*shape*/, Shape::iterator extent) { *extent = *extent == largest ? smaller : *extent; });
        }
    }

    void simplify_shape(size_t i) {
        const Shape& shape = from_.operands[i].shape;
        // Not down to rank 1, which many engines treat apart: that would be another defect.
        if (shape.size() > 2) add([&](Case& item) { item.operands[i].shape.erase(item.operands[i].shape.begin()); });
        for (size_t axis = 0; axis < shape.size(); ++axis) {
            if (shape[axis] > 1) add([&](Case& item) { item.operands[i].shape[axis] = 1; });
        }
    }

    const Case& from_;
};

}  // namespace

Failure shrink(BatchJudge& judge, Failure failure) {
    for (bool shrunk = true; std::exchange(shrunk, false);) {
        Simplifications simpler(failure.item);
        for (Case& item : simpler.cases) {
            Outcome outcome = judge.judge(item);
            if (outcome.status != failure.outcome.status || message_class(outcome) != message_class(failure.outcome))
                continue;
            failure = {std::move(item), std::move(outcome)};
            shrunk = true;
            break;
        }
    }
    return failure;
}

}  // namespace bcast
