#pragma once

#include "generators/model/model_cases.hpp"
#include "semantics/result.hpp"

namespace bcast {

struct ScannedTarget {
    struct Entry {
        Outcome outcome;
        bool known = false;  ///< An expected file has a rule for such a failure.
        std::string rerun = {};
    };

    std::string name;
    std::string unavailable;  ///< Why it ran nothing, if so.
    std::map<std::string, Entry> cases;
};

std::string scan_report(const std::string& model_name, const ModelCases& model,
                        const std::vector<ScannedTarget>& targets);

}  // namespace bcast
