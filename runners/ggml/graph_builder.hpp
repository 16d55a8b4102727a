#pragma once

#include <ggml.h>

#include "runners/engine.hpp"

namespace bcast::ggml {

struct BuiltGraph {
    std::vector<std::pair<ggml_tensor*, const Tensor*>> leaves;  ///< With the data that each is to hold.
    std::vector<ggml_tensor*> guards;  ///< Tensors that lie between the others, and that nothing may write.
    ggml_tensor* output = nullptr;
};

/// Throws Unsupported for what ggml's ops and its rule cannot express.
BuiltGraph build_graph(ggml_context* context, const Trial& trial);

/// Where element `index` of a tensor or view lies, in bytes from its start.
size_t byte_offset(const ggml_tensor& tensor, int64_t index);

Type type_of(const ggml_tensor& tensor);

}  // namespace bcast::ggml
