#pragma once

#include "defects/defect.hpp"
#include "runners/supervisor/supervisor.hpp"
#include "workflows/installation.hpp"

namespace bcast {

struct ReproOptions {
    std::string what;  ///< A case's id, a defect's, or a folder of results for all its defects.
    std::string target;
    Path results;  ///< Where a defect is sought before the expected file.
    Path out;
    Path expected;
    bool keeps_case = false;
    RunOptions run;
};

/// Writes a folder for each failure that shows it with nothing from bcast: the model and its data in ONNX's test
/// layout, a C++ program with a script that builds and runs it, and a bug report. Says what it wrote.
std::string repro(const ReproOptions& options, const Installation& installation);

}  // namespace bcast
