#pragma once

#include "gate/assessment.hpp"

namespace bcast {

/// The gate's verdict in a sentence or two.
std::string verdict_text(const Assessment& assessment);

/// What else the reader should know: a borrowed expected file, skipped cases, rules that matched nothing.
std::vector<std::string> remarks(const Assessment& assessment);

/// "2,242 pass, 1,602 wrong-value"
std::string counts_text(const StatusCounts& counts);

struct DeviationInfo {
    std::string_view noun;
    std::string_view advice;
};
const DeviationInfo& info(Deviation deviation);

/// "pass", or "wrong-value for another cause (precision: f32)"
std::string expectation_text(const Assessment& assessment, Row row);

/// The first deviations of each kind, with what to do next. Plain text.
std::string deviations_text(const Assessment& assessment, const Path& folder_to_bless);

}  // namespace bcast
