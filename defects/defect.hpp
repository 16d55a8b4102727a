#pragma once

#include "rules/rule.hpp"
#include "semantics/result.hpp"

namespace bcast {

/// A case that passes, and differs from a witness in one way.
struct Twin {
    std::string id;
    std::string difference;  ///< "without the MatMul"
};

/// How a condition fared on cases that were drawn after it was settled.
struct FreshCheck {
    uint64_t inside = 0;  ///< Cases that meet it.
    uint64_t inside_failing = 0;
    uint64_t similar = 0;  ///< Variations of the defect's cases that fail for its cause.
    uint64_t similar_inside = 0;
};

struct Defect {
    std::string id;
    std::string title;
    Status status = Status::wrong_value;
    std::vector<std::string> causes = {};  ///< Keys, the witness's first. With none, any cause.
    std::string witness = {};              ///< The simplest case that shows it.
    Outcome shown = {};                    ///< What the witness does.
    std::vector<Twin> twins = {};
    Rule when = {};
    bool tested = true;  ///< False if the condition comes from a table of results alone.
    FreshCheck fresh = {};
    std::string link = {};
    uint64_t cases = 0;
    bool found_now = false;  ///< It comes from this run's failures, and not from an expected file.
    bool revised = false;    ///< It was found now, and takes the place of the known defect with its id.

    /// Whether a failure is of its status and for one of its causes.
    bool admits(Status failure, std::string_view cause) const;
};

/// What the failures of a run come to.
struct DefectList {
    std::vector<Defect> defects;         ///< Worst first.
    std::vector<Result> also_seen = {};  ///< Failures of other kinds that experiments met outside the suites.
    uint64_t experiments = 0;
    std::string limit = {};  ///< Why there were no experiments, or no more.

    const Defect* find(std::string_view id) const;
};

/// Silent wrong answers, crashes, accepted invalid shapes, refusals, fallbacks, missing features.
int place_in_reports(Status status);

/// The worse first, and of those alike the larger.
bool comes_before(const Defect& one, const Defect& other);

/// Whether the engine only lacks something, and says so.
inline bool is_missing_feature(Status status) {
    return status == Status::unsupported;
}

/// Whether a defect of this status is told from others by its cause. What an engine lacks is not.
inline bool cause_matters(Status status) {
    return status != Status::unsupported && !is_right(status);
}

}  // namespace bcast
