#pragma once

// The extents and the values that a model is tried on.

#include "generators/model/model_graph.hpp"

namespace bcast {

using Values = std::map<std::string, Tensor>;
using Graphs = std::vector<std::unique_ptr<ModelGraph>>;

/// Reads the user's inputs, as the types that the model declares, and adds to `extents` those that they settle. Throws
/// InputError if one does not fit.
Values read_inputs(const onnx::GraphProto& graph, const std::map<std::string, Path>& files, Extents& extents);

/// The model at each set of extents that is worth a try. A symbolic extent that `given` lacks is tried as 1, where the
/// model's shapes allow that, and as a larger number; `notes` then says so.
Graphs graphs_to_try(const ModelFile& file, const onnx::ModelProto& flat, const Extents& given,
                     std::vector<std::string>& notes);

/// For an input, or a tensor at which the model is cut. Nothing if its type or shape is not known.
std::optional<Tensor> seeded_value(const ModelGraph& graph, const std::string& tensor);

}  // namespace bcast
