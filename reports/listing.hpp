#pragma once

// The failure listing, in the form of the report attached to OpenCV issue 23556: written, and read back.

#include "reports/results_file.hpp"

namespace bcast {

/// Each failing case once, under the largest of its ranks. Unsupported cases are only counted.
void write_listing(const Path& file, const RunRecord& record, const ResultTable& results);

/// One backend and target of a listing.
struct ListedTarget {
    std::string device;
    Description description;
    std::map<std::string, Status> failures;  ///< By the id of the grid's case.
};

bool looks_like_listing(std::string_view text);

/// Errors begin with `source` and the line.
std::vector<ListedTarget> parse_listing(std::string_view text, std::string_view source);

}  // namespace bcast
