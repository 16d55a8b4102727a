#pragma once

// The words for a defect and for a change of one, wherever they are shown.

#include "gate/changes.hpp"

namespace bcast {

/// "Wrong value, silently"
std::string result_in_words(Status status);

/// "39 defects (18 silent) and 4 missing features"
std::string defect_counts(const DefectList& list);

/// The condition, the witness with its cause, and the twins, as items of a Markdown list.
std::string defect_items(const Defect& defect);

/// "new", "wider", "narrower", "fixed", "replaced"
std::string_view word_for(DefectChange::Kind kind);

/// "12 cases, which passed before". Plain text.
std::string change_extent(const DefectChange& change);

/// "2 new, 1 fixed". Empty if there are none.
std::string change_counts(const Changes& changes);

/// A line for each change, up to `most`, for a terminal.
std::string change_lines(const Changes& changes, size_t most);

}  // namespace bcast
