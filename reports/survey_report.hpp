#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace bcast {

/// One suite on one target.
struct SurveyRow {
    std::string target;
    std::string suite;
    std::string results;  ///< The counts, or why there are none.
    std::string gate = {};
    uint64_t cases = 0;  ///< 0 unless it ran to its end.
    double seconds = 0;
    std::optional<double> bare_seconds_a_case = {};
};

std::string survey_report(const std::vector<SurveyRow>& rows, const std::vector<std::string>& confirmations,
                          const std::string& folder_name);

}  // namespace bcast
