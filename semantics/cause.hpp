#pragma once

// What went wrong, as data: a kind and its particulars, written "kind: particulars".

#include "semantics/result.hpp"

namespace bcast {

enum class CauseKind : uint8_t {
    unknown,
    strides,   ///< The operand, the strides that it was read with, and the right ones.
    elements,  ///< Other elements of this operand were read, in no one pattern.
    swapped,
    left_out,     ///< The operand.
    scaled,       ///< The factor.
    offset,       ///< The amount.
    untruncated,  ///< An integer result has a fraction.
    precision,    ///< The narrower type in which the output is right.
    unwritten,
    unexplained,
    rank,
    extents,
    type,     ///< The one that came out.
    message,  ///< The engine's words, without numbers, names and paths.
    memory,   ///< A signal or an abort that comes of a bad address.
    overrun,
    company,  ///< The status that the case has there.
    damage,
    varies,
};

std::string make_cause(CauseKind kind, std::string_view particulars = {});
CauseKind kind_of_cause(std::string_view cause);
std::string_view particulars_of(std::string_view cause);

/// What the failures of one defect have in common: "misread" for any strides, but "precision: f32" in full.
/// Throws InputError for a word that is no kind.
std::string cause_key(std::string_view cause);

/// Gives a failure whose detail is a message, and that has no cause yet, the cause that its message stands for.
void add_cause_from_message(Outcome& outcome);

}  // namespace bcast
