#pragma once

#include "gate/gate.hpp"
#include "store/results_file.hpp"

namespace bcast {

enum class ExitStatus : uint8_t {
    as_expected = 0,
    not_as_expected = 1,
    bad_input = 2,
    cannot_run = 77,
    interrupted = 130
};

/// A run held against what was expected of it.
struct Assessment {
    const StoredRun& run;
    const ResultTable& results;
    Baseline baseline;
    Verdict verdict;              ///< Points into `baseline`.
    std::string expected_option;  ///< For commands: " --expected DIR", unless that is the default.
};

ExitStatus exit_status(const Assessment& assessment);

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

/// The first deviations of each kind, with what to do next. Plain text.
std::string deviations_text(const Assessment& assessment, const Path& folder_to_bless);

}  // namespace bcast
