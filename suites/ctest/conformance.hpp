#pragma once

#include "workflows/run.hpp"

namespace bcast {

struct ConformanceOptions {
    Installation installation;
    std::vector<std::string> workers;
    std::string expected;
    std::string reports;
    std::vector<std::string> suites;       ///< If empty, the grids and standard.
    std::vector<std::string> slow_suites;  ///< For devices that compile each case. If empty, smoke.
    std::vector<std::string> required;     ///< Devices that must be able to run, or "all".
    std::string adapter = {};              ///< If given, its targets are tested in place of the workers'.
    std::string python = {};
};

enum class Stage : uint8_t { start, cases, report };

/// One test as GoogleTest and CTest see it.
struct ConformanceTest {
    std::string name;
    std::vector<std::string> labels;
    std::string target;
    Stage stage;
    bool needs_whole_device;
    std::function<void()> body;
};

/// For each target: a test that clears its earlier results, one for each suite and op, and one that writes its report.
/// The tests refer to `options`.
std::vector<ConformanceTest> conformance_tests(const ConformanceOptions& options);

}  // namespace bcast
