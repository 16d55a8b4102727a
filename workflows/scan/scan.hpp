#pragma once

#include "reports/scan_report.hpp"
#include "workflows/run.hpp"
#include "workflows/scan/model_runner.hpp"

namespace bcast {

/// A model file, at each set of extents that it is tried at.
struct ModelToScan {
    /// Throws InputError.
    ModelToScan(const Path& path, Extents given, const std::map<std::string, Path>& files);

    /// Each case once, in the order of the nodes.
    std::vector<std::string> case_ids() const;

    Extents extents;  ///< As the user gave them.
    std::map<std::string, Path> input_files;
    ModelFile file;
    onnx::ModelProto flat;
    bool is_rearranged = false;  ///< Its functions were inlined, or its nodes were out of order.
    Values inputs;
    Graphs graphs;
    std::vector<std::string> notes;
};

struct ScanOptions {
    RunOptions run;
    Path expected;
    Path out;
    std::string command;
    const Installation& installation;
    bool names_defects = true;
};

/// Writes the results of the cases under `options.out`. Throws Interrupted.
ScannedModel scan(const ModelToScan& model, const std::vector<Target>& targets, const ScanOptions& options);

/// Whether two targets give other results, and rounding does not explain it.
bool has_parting(const ScannedModel& model);

/// Any failure counts, known or not, since it affects the model.
ExitStatus exit_status(const ScannedTarget& target);

}  // namespace bcast
