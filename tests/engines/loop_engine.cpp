#include "tests/engines/loop_engine.hpp"

#include <algorithm>
#include <bitset>
#include <cmath>
#include <cstring>
#include <map>

#include "runners/worker/guarded_memory.hpp"
#include "support/error.hpp"

namespace bcast::test {
namespace {

using enum Mistake;

bool has_second_op(const Case& item) {
    const std::string_view after = item.key("after");
    return after == "sub_column" || after == "add_wider" || after.starts_with("reuse");
}

/// The Add or Sub that follows the node under test.
Tensor second_op(const Trial& trial, const Tensor& result, const Mistakes& mistakes) {
    const Node& node = trial.graph.nodes.back();
    const NamedTensor* input = find_named(trial.graph.inputs, node.inputs[1]);
    Tensor other = (input != nullptr ? input : find_named(trial.graph.constants, node.inputs[1]))->tensor;
    const bool reuses = trial.item->key("after").starts_with("reuse");
    if (has(mistakes, operand_overwritten) && reuses && other.shape == result.shape) other = result;
    const auto shape = broadcast(Broadcast::multi, result.shape, other.shape);
    if (!shape) throw std::runtime_error("incompatible shapes");
    return tabulate(result.type, *shape, [&](int64_t index) {
        const bool is_flat = has(mistakes, second_op_read_flat) && !reuses;
        const Number term = other.at(is_flat ? index % other.size() : source_index(other.shape, *shape, index));
        return result.at(source_index(result.shape, *shape, index)) + (node.op == "Sub" ? -term : term);
    });
}

/// The operands as the graph gives them. A neighbour is taken to be right.
std::vector<Tensor> operands_of(const Trial& trial) {
    const Case& item = *trial.item;
    const bool computed =
        std::ranges::any_of(item.operands, [](const Operand& each) { return is_neighbour(each.source); });
    const bool has_consumer = item.key("after") == "relu" || has_second_op(item);
    if (item.has("chain") || (item.has("after") && (computed || !has_consumer)) || (computed && !trial.expected))
        throw Unsupported("no such neighbour");
    if (computed || is_quantised(item.type())) return trial.operands;
    std::vector<Tensor> operands;
    for (const std::string& name : trial.graph.nodes.front().inputs) {
        const NamedTensor* input = find_named(trial.graph.inputs, name);
        operands.push_back((input != nullptr ? input : find_named(trial.graph.constants, name))->tensor);
    }
    if (item.op->form == Form::stretch) operands[1] = {Type::i64, item.operands[1].shape, nullptr};
    return operands;
}

class Kernel {
public:
    Kernel(const Trial& trial, std::vector<Tensor> operands, const Mistakes& mistakes, Summation summation)
        : item_(*trial.item),
          op_(*item_.op),
          operands_(std::move(operands)),
          summation_(summation),
          type_(trial.graph.output_type) {
        for (const Mistake mistake : mistakes) mistakes_.set(static_cast<size_t>(mistake));
        reorder();
        align();
        check_shapes();
        if (op_.form == Form::stretch) operands_.pop_back();
        for (size_t i = 0; i < operands_.size(); ++i) strides_.push_back(strides_of(i));
    }

    Tensor run() const {
        if (is(neutral_constant_deleted) && op_.name == "mul" && item_.key("constants") == "ones" &&
            item_.operands[1].source == Source::constant && !item_.has_neighbours())
            return operands_[0];
        Tensor output =
            Tensor::allocate(is(bool_output_as_u8) && type_ == Type::boolean ? Type::u8 : type_, reported_shape());
        output.data = {static_cast<std::byte*>(allocate_guarded(output.bytes().size())), release_guarded};
        const int64_t size = output.size();
        if (is(lone_operand_not_copied) && item_.operands.size() == 1) return output;
        std::vector<Number> arguments(operands_.size());
        for (int64_t index = 0; index < size; ++index) {
            const int64_t width = shape_.empty() ? 1 : shape_.back();
            const auto in_tail = [&](int64_t vector) {
                return width > vector && index % width >= width / vector * vector;
            };
            if ((is(tail_of_4_dropped) && in_tail(4)) || (is(tail_of_64_dropped) && in_tail(64))) continue;
            const bool second_thread = is(second_thread_starts_at_zero) && item_.has("threads") && index >= size / 2;
            for (size_t i = 0; i < operands_.size(); ++i) {
                const int64_t offset = is(tail_ignores_stretching) && in_tail(8)
                                           ? index
                                           : offset_of(i, second_thread ? index - size / 2 : index);
                arguments[i] = operands_[i].size() == 0 ? 1 : narrowed(operands_[i].at(offset % operands_[i].size()));
            }
            const Number value = value_of(arguments);
            output.set(index,
                       item_.key("after") == "relu" && !is(fused_relu_dropped) ? std::max<Number>(value, 0) : value);
        }
        if (is(writes_whole_last_vector) && size % 4 != 0) output.set(size, 0);
        return output;
    }

private:
    bool is(Mistake mistake) const { return mistakes_[static_cast<size_t>(mistake)]; }

    /// Whether an engine would fold this op and its second operand into the node that computes the first.
    bool is_fused(std::string_view op, Source first, Source second) const {
        return op_.name == op && item_.operands[0].source == first && item_.operands[1].source == second;
    }

    void reorder() {
        const bool swaps = op_.form == Form::binary && op_.rule == Broadcast::multi && is_float(type_) &&
                           !item_.has_mixed_types() &&
                           ((is(constant_moved_second) && item_.operands[0].source == Source::constant) ||
                            (is(stretched_operand_moved_second) && operands_[0].size() < operands_[1].size()));
        if (swaps || (is(conv_moved_first) && is_fused("sub", Source::constant, Source::conv)))
            std::swap(operands_[0], operands_[1]);
    }

    void align() {
        size_t rank = 0;
        for (const Tensor& operand : operands_) rank = std::max(rank, operand.shape.size());
        shape_.assign(rank, 1);
        for (const Tensor& operand : operands_) {
            Shape shape = operand.shape;
            const bool vector = shape.size() == 1 && rank > 1;
            if (vector && is(vector_as_column)) shape.push_back(1);
            if (vector && is(slope_on_channel_axis) && op_.rule == Broadcast::uni) shape.resize(rank - 1, 1);
            shape.insert(is(left_aligned_ranks) ? shape.end() : shape.begin(), rank - shape.size(), 1);
            for (size_t axis = 0; axis < rank; ++axis) {
                if (shape_[axis] == 1)
                    shape_[axis] = is(larger_extent_for_zero) ? std::max<int64_t>(shape[axis], 1) : shape[axis];
            }
            aligned_.push_back(std::move(shape));
        }
    }

    void check_shapes() const {
        const size_t first_checked = is(shapes_never_checked)                        ? shape_.size()
                                     : is(only_innermost_checked) && !shape_.empty() ? shape_.size() - 1
                                                                                     : 0;
        for (const Shape& shape : aligned_) {
            for (size_t axis = first_checked; axis < shape.size(); ++axis) {
                if (shape[axis] != 1 && shape[axis] != shape_[axis] &&
                    !(is(larger_extent_for_zero) && shape[axis] == 0))
                    throw std::runtime_error("incompatible shapes");
            }
        }
        const bool one_way = (op_.rule == Broadcast::uni && !is(prelu_stretches_both)) || is(refuses_stretched_first);
        if (one_way && operands_[0].shape != shape_) throw std::runtime_error("the first operand cannot be stretched");
        if (is(refuses_empty) && element_count(shape_) == 0) throw std::runtime_error("empty tensor");
    }

    Shape reported_shape() const {
        const auto largest = std::ranges::max_element(
            operands_, [](const Tensor& left, const Tensor& right) { return left.size() < right.size(); });
        if (is(output_like_first)) return aligned_[0];
        if (is(output_like_largest)) return aligned_[largest - operands_.begin()];
        if (is(expand_ignores_data_shape) && op_.form == Form::stretch) return aligned_[1];
        if (is(scalar_output_as_vector) && shape_.empty()) return {1};
        return {is(leading_ones_dropped) && shape_.size() > 2 && shape_[0] == 1 ? shape_.begin() + 1 : shape_.begin(),
                shape_.end()};
    }

    Shape strides_of(size_t position) const {
        const Shape& shape = aligned_[is(third_takes_second_strides) && position == 2 ? 1 : position];
        const bool second = position == 1;
        Shape strides(shape.size());
        int64_t step = 1;
        for (size_t count = 0; count < shape.size(); ++count) {
            const size_t axis = second && is(column_major_second) ? count : shape.size() - 1 - count;
            const bool ignored = (is(axes_past_eight_ignored) && count >= 8) ||
                                 (second && is(batch_of_second_ignored) && axis == 0 && shape.size() == 4);
            const bool merged = second && is(axes_merged_by_first_alone) && axis + 1 < shape.size() &&
                                aligned_[0][axis] > 1 && aligned_[0][axis + 1] > 1;
            strides[axis] = merged ? strides[axis + 1] * shape_[axis + 1]
                            : (shape[axis] == 1 && !is(stretched_stride_not_zero)) || ignored ? 0
                                                                                              : step;
            step *= second && is(output_strides_for_second) ? shape_[axis] : shape[axis];
        }
        return strides;
    }

    int64_t offset_of(size_t position, int64_t index) const {
        const int64_t size = operands_[position].size();
        if (is(flat_modulo) || (is(condition_read_flat) && op_.form == Form::selection && position == 0)) return index;
        if (is(equal_sizes_read_flat) && operands_.front().size() == operands_.back().size()) return index;
        if (is(flat_division)) return index * size / std::max<int64_t>(1, element_count(shape_));
        if (is(constant_read_as_scalar) && item_.operands[position].source == Source::constant) return 0;
        if (position == 1 && element_count(shape_) > 0 && !shape_.empty()) {
            const Operand& second = item_.operands[1];
            if ((is(quantised_read_flat) && is_quantised(item_.type())) ||
                (is(symbolic_taken_as_full) && item_.has("declared") && second.source == Source::input) ||
                (is(transposed_view_read_flat) && info(second.source).name == "transpose"))
                return index;
            if (is(gate_read_per_channel) && op_.name == "mul" && to_text(second.origin()) == "conv-sigmoid")
                return index / element_count({shape_.begin() + 2, shape_.end()}) % shape_[1];
            if (is(conv_residual_read_flat) && is_fused("add", Source::conv, Source::conv)) return index;
            if ((is(matmul_bias_read_as_row) && is_fused("add", Source::matmul, Source::constant)) ||
                (is(norm_scale_read_innermost) && is_fused("mul", Source::layernorm, Source::constant)))
                return index % shape_.back();
            if (is(conv_scale_read_per_channel) && is_fused("mul", Source::conv, Source::constant))
                return index / element_count({shape_.begin() + 2, shape_.end()}) % shape_[1];
        }
        int64_t offset = 0;
        for (size_t axis = shape_.size(); axis-- > 0 && shape_[axis] > 0; index /= shape_[axis])
            offset += index % shape_[axis] * strides_[position][axis];
        return offset;
    }

    Number narrowed(Number value) const {
        const Type type = carrier_of(item_.type());
        const int bits = 8 * info(type).bytes;
        if (is(i64_in_32_bits) && type == Type::i64) {
            const auto low = static_cast<int32_t>(static_cast<int64_t>(value));
            return low == 0 && value != 0 ? 1 : low;  // It may be a divisor.
        }
        if ((is(integers_in_f32) && !is_float(type)) || (is(f64_in_f32) && type == Type::f64))
            return rounded(Type::f32, value);
        if (is(i64_in_f64) && type == Type::i64) return rounded(Type::f64, value);
        if (is(f32_in_f16) && type == Type::f32) return rounded(Type::f16, value);
        const bool misread = is(unsigned_compared_as_signed) && op_.form == Form::comparison && !has_sign(type) &&
                             value >= std::ldexp(1.0L, bits - 1);
        return misread ? value - std::ldexp(1.0L, bits) : value;
    }

    Number combined(Number a, Number b) const {
        if (is(greater_includes_equal) && op_.name == "greater") return a >= b ? 1 : 0;
        if (is(exponent_truncated) && op_.fill == Fill::power) b = std::trunc(b);
        if (!is_float(carrier_of(item_.type())) && !is_float(operands_.back().type)) {
            if (is(division_floors) && op_.name == "div") return std::floor(a / b);
            if (is(mod_takes_dividend_sign) && op_.name == "mod") return std::fmod(a, b);
            return static_cast<Number>(op_.scalar.integer(static_cast<WideInteger>(a), static_cast<WideInteger>(b)));
        }
        const Number result = op_.scalar.real(static_cast<double>(a), static_cast<double>(b));
        return summation_ == Summation::in_wider_type ? result : rounded(type_, result);
    }

    Number value_of(std::vector<Number> arguments) const {
        if (op_.form == Form::selection && is(selects_by_multiplying))
            return arguments[0] * arguments[1] + (1 - arguments[0]) * arguments[2];
        if (op_.form == Form::selection) return arguments[0] != 0 ? arguments[1] : arguments[2];
        const auto count = static_cast<Number>(is(mean_divides_by_two) ? 2 : arguments.size());
        const size_t dropped = is(third_operand_dropped) ? 2 : is(sixth_operand_dropped) ? 5 : SIZE_MAX;
        if (dropped < arguments.size()) arguments.erase(arguments.begin() + static_cast<ptrdiff_t>(dropped));
        if (is(repeated_operand_counted_once) && item_.count(Source::same) > 0) arguments.pop_back();
        if (is(maximum_starts_at_zero) && op_.name == "max") arguments.push_back(0);
        if (summation_ == Summation::backward_in_type && op_.min_operands() == 1) std::ranges::reverse(arguments);
        const bool scaled_first = summation_ == Summation::terms_scaled_first && op_.form == Form::average;
        if (scaled_first) {
            for (Number& term : arguments) term = rounded(type_, term * rounded(type_, 1 / count));
        }
        Number result = arguments[0];
        for (size_t i = 1; i < arguments.size(); ++i) result = combined(result, arguments[i]);
        if (op_.form != Form::average || scaled_first) return result;
        return summation_ == Summation::backward_in_type ? result * rounded(type_, 1 / count) : result / count;
    }

    const Case& item_;
    const Op& op_;
    std::vector<Tensor> operands_;
    std::bitset<128> mistakes_;
    Summation summation_;
    Type type_;
    Shape shape_;
    std::vector<Shape> aligned_;
    std::vector<Shape> strides_;
};

class LoopSession : public Session {
public:
    LoopSession(const Mistakes& mistakes, Summation summation) : mistakes_(mistakes), summation_(summation) {}

    std::vector<Tensor> run(std::span<const Trial> trials) override {
        std::vector<Tensor> outputs;
        for (const Trial& trial : trials) {
            if (!trial.item->op->is_elementwise()) {
                outputs.push_back(run_structured(trial, mistakes_));
                continue;
            }
            std::vector<Tensor> operands = operands_of(trial);
            const std::vector<Tensor>& first = first_runs_.try_emplace(outputs.size(), operands).first->second;
            if (is(stale_second_operand) && operands.size() > 1 && first[1].shape == operands[1].shape)
                operands[1] = first[1];
            for (size_t i = 0; is(stale_shape) && i < operands.size(); ++i) {
                if (first[i].size() <= operands[i].size()) operands[i].shape = first[i].shape;
            }
            outputs.push_back(Kernel(trial, std::move(operands), mistakes_, summation_).run());
            if (has_second_op(*trial.item)) outputs.back() = second_op(trial, outputs.back(), mistakes_);
        }
        return outputs;
    }

    Placement placement(size_t /*trial*/) override { return {true}; }

private:
    bool is(Mistake mistake) const { return has(mistakes_, mistake); }

    const Mistakes& mistakes_;
    Summation summation_;
    std::map<size_t, std::vector<Tensor>> first_runs_;  ///< By place in the net.
};

}  // namespace

std::vector<MistakeInfo> all_mistakes() {
#define BCAST_ENTRY(name) {name, #name},
    return {BCAST_MISTAKES(BCAST_ENTRY)};
#undef BCAST_ENTRY
}

LoopEngine::LoopEngine(Mistakes mistakes, Summation summation) : mistakes_(std::move(mistakes)), summation_(summation) {
    traits.keys = {"declared", "opt", "threads", "via"};
}

std::unique_ptr<Session> LoopEngine::load(std::span<const Trial> /*trials*/) {
    return std::make_unique<LoopSession>(mistakes_, summation_);
}

}  // namespace bcast::test
