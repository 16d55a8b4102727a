#pragma once

#include <onnx/onnx_pb.h>

namespace bcast {

/// The tensors that a node takes, in its subgraphs too.
std::vector<std::string> reads_of(const onnx::NodeProto& node);

/// Puts each node after those that it reads from, as ONNX demands and not every tool writes. True if any moved. Throws
/// InputError for a cycle.
bool sort_nodes(onnx::GraphProto& graph);

}  // namespace bcast
