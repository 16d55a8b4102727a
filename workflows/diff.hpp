#pragma once

#include "reports/diff_report.hpp"
#include "support/files.hpp"

namespace bcast {

/// Compares the results, and the timings, under two folders.
DiffReport diff(const Path& older, const Path& newer);

}  // namespace bcast
