#pragma once

#include <cstdlib>

#include "runners/supervisor/supervisor.hpp"
#include "tests/engines/loop_engine.hpp"

namespace bcast::test {

/// The loop engine in a worker of its own, with these mistakes until the next call.
inline Target target_with(const std::vector<MistakeInfo>& mistakes) {
    std::string names;
    for (const MistakeInfo& each : mistakes) names.append(each.name).append(" ");
    setenv("MISTAKES", names.c_str(), 1);
    return {TargetName::parse("fake-1.0.0/cpu"), Overhead::none, 0, "", false, BCAST_FAULTY_WORKER};
}

inline std::vector<Result> results_on(const Target& target, const std::vector<Case>& cases) {
    std::vector<Result> results;
    Supervisor(target, {}).run({{loose_suite(cases)}}, [&](const Result& result) { results.push_back(result); });
    return results;
}

}  // namespace bcast::test
