#pragma once

// The failure listing, in the form of the report attached to OpenCV issue 23556.

#include "store/results_file.hpp"

namespace bcast {

/// Each failing case once, under the largest of its ranks. Unsupported cases are only counted.
void write_listing(const Path& file, const RunRecord& record, const ResultTable& results);

}  // namespace bcast
