#pragma once

// Small changes to a case. Each leaves the result to `can_be_run`.

#include "semantics/case.hpp"

namespace bcast {

/// Whether it is well formed, defined by ONNX and within the limits.
bool can_be_run(const Case& item);

size_t rank_of(const Case& item);

/// The largest extent of any operand, `depth` axes out from the innermost.
int64_t widest_at(const Case& item, size_t depth);

/// Keeps the type where the op takes it, and adds or drops a condition and further operands as the op needs. Only
/// elementwise ops stand in for each other: any other case stays as it is.
Case with_op(Case item, const Op& op);

/// With no operand of another type.
Case with_type(Case item, Type type);

Case with_source(Case item, size_t position, Source source);
/// One node of an operand's chain of two or more is left out.
Case without_link(Case item, size_t position, size_t link);

/// After a change of shapes, the axes that do not broadcast agree again.
Case refitted(Case item, uint64_t seed);

Case with_key(Case item, std::string_view name, std::string_view value);
Case without_key(Case item, std::string_view name);
Case without_operand(Case item, size_t position);

/// One operand stays, beside an input with the shape that the others broadcast to.
Case with_others_joined(Case item, size_t position);

/// One operand has another extent on an axis that it has.
Case with_extent(Case item, size_t position, size_t depth, int64_t extent);

/// All operands that have the extent `from` on an axis have `to`.
Case with_extents(Case item, size_t depth, int64_t from, int64_t to);

/// An operand is given leading 1s, or loses leading axes.
Case with_rank(Case item, size_t position, size_t rank);

/// Every operand has the shape of the output, if there is one.
Case without_stretching(Case item);

/// No operand has the axis. Those that had rank 2 or more are padded to keep it.
Case without_axis(Case item, size_t depth);

}  // namespace bcast
