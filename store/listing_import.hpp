#pragma once

// Reads a failure listing in the form of the report attached to OpenCV issue 23556.

#include <map>

#include "semantics/description.hpp"
#include "semantics/result.hpp"

namespace bcast {

constexpr std::string_view reason_mark = ", fail reason is ";
constexpr std::string_view pattern_mark = "Cases: ";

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
