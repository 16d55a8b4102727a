#pragma once

#include "workflows/scan/model_runner.hpp"

namespace bcast {

/// The same model, with the shapes that inference could not tell taken from one run. Null if that adds none.
std::unique_ptr<ModelGraph> with_seen_shapes(const ModelGraph& graph, ModelRunner& runner, const Values& inputs);

}  // namespace bcast
