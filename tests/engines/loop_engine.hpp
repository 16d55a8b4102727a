#pragma once

// A plain engine into which mistakes can be planted. It shares no indexing code with the reference.

#include <algorithm>

#include "runners/engine.hpp"

namespace bcast::test {

// clang-format off
#define BCAST_MISTAKES(X) \
    X(left_aligned_ranks) X(vector_as_column) X(larger_extent_for_zero) X(output_like_first) X(output_like_largest) \
    X(scalar_output_as_vector) X(leading_ones_dropped) X(shapes_never_checked) X(only_innermost_checked) \
    X(prelu_stretches_both) X(expand_ignores_data_shape) X(axes_past_eight_ignored) X(refuses_stretched_first) \
    X(refuses_empty) X(output_strides_for_second) X(stretched_stride_not_zero) X(flat_modulo) X(flat_division) \
    X(axes_merged_by_first_alone) X(column_major_second) X(slope_on_channel_axis) X(third_takes_second_strides) \
    X(condition_read_flat) X(equal_sizes_read_flat) X(batch_of_second_ignored) X(tail_of_4_dropped) \
    X(tail_of_64_dropped) X(tail_ignores_stretching) X(writes_whole_last_vector) X(third_operand_dropped) \
    X(sixth_operand_dropped) X(mean_divides_by_two) X(constant_moved_second) X(stretched_operand_moved_second) \
    X(constant_read_as_scalar) X(lone_operand_not_copied) X(maximum_starts_at_zero) X(repeated_operand_counted_once) \
    X(i64_in_32_bits) X(integers_in_f32) X(i64_in_f64) X(f32_in_f16) X(f64_in_f32) X(division_floors) \
    X(mod_takes_dividend_sign) X(unsigned_compared_as_signed) X(greater_includes_equal) X(exponent_truncated) \
    X(bool_output_as_u8) X(stale_shape) X(stale_second_operand) X(second_thread_starts_at_zero) X(fused_relu_dropped) \
    X(matmul_bias_read_as_row) X(conv_scale_read_per_channel) X(conv_residual_read_flat) X(norm_scale_read_innermost) \
    X(conv_moved_first) \
    X(batch_read_flat) X(vector_axis_kept) X(bias_read_as_row) X(norm_bias_read_as_row) X(one_axis_normalised) \
    X(mask_heads_ignored) X(quantised_read_flat) X(transposed_view_read_flat) X(gate_read_per_channel) \
    X(operand_overwritten) X(second_op_read_flat) X(neutral_constant_deleted) X(symbolic_taken_as_full) \
    X(selects_by_multiplying)
// clang-format on

enum class Mistake : uint8_t {
#define BCAST_ENUMERATOR(name) name,
    BCAST_MISTAKES(BCAST_ENUMERATOR)
#undef BCAST_ENUMERATOR
};

struct MistakeInfo {
    Mistake mistake;
    std::string_view name;
};

std::vector<MistakeInfo> all_mistakes();

using Mistakes = std::vector<Mistake>;

inline bool has(const Mistakes& mistakes, Mistake mistake) {
    return std::ranges::contains(mistakes, mistake);
}

/// MatMul, Gemm, the norms and Attention, in the type's own precision.
Tensor run_structured(const Trial& trial, const Mistakes& mistakes);

/// Ways of adding that are all correct.
enum class Summation : uint8_t { forward_in_type, backward_in_type, in_wider_type, terms_scaled_first };

class LoopEngine : public Engine {
public:
    explicit LoopEngine(Mistakes mistakes = {}, Summation summation = Summation::forward_in_type);

    Description describe() const override { return {{"engine", "loops"}, {"build", "test"}, {"device", "none"}}; }
    std::unique_ptr<Session> load(std::span<const Trial> trials) override;

private:
    Mistakes mistakes_;
    Summation summation_;
};

}  // namespace bcast::test
