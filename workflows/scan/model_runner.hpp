#pragma once

#include "generators/model/cut.hpp"
#include "generators/model/model_inputs.hpp"
#include "generators/model/node_check.hpp"
#include "runners/supervisor/supervisor.hpp"

namespace bcast {

/// `pass` says only that there are outputs. It is `skipped` if the engine was not asked.
struct Ran {
    Outcome outcome;
    Values outputs = {};
    Seconds time = {};

    bool gave_outputs() const { return outcome.status == Status::pass; }
};

/// Runs a model and parts of it on one target, each in a fresh process. Throws Interrupted.
class ModelRunner {
public:
    /// Throws Unavailable.
    ModelRunner(const Target& target, const RunOptions& options);

    /// The user's own file, as it is. Inputs that `values` lacks are seeded.
    Ran whole(const ModelGraph& graph, const Values& values);
    Ran part(const ModelGraph& graph, const std::vector<std::string>& outputs, const Names& edges,
             const Values& values);

    Reading reading_for(const ModelGraph& graph) const;

private:
    /// With no `existing` file, the cut is written to one.
    Ran run(const ModelGraph& graph, const Cut& cut, const Values& values, const Path& existing);

    const Target& target_;
    int64_t memory_;
    WorkerProcess worker_;
    Description description_;
};

}  // namespace bcast
