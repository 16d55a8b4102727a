#pragma once

// The files through which a worker is given a model to run, and gives back its outputs.

#include "runners/engine.hpp"
#include "support/files.hpp"

namespace bcast {

void write_call(const Path& folder, const ModelCall& call);
ModelCall read_call(const Path& folder);

void write_output(const Path& folder, size_t position, const Tensor& tensor);
Tensor read_output(const Path& folder, size_t position);

}  // namespace bcast
