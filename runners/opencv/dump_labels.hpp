#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace bcast::opencv {

/// A box in the Graphviz text of `Net::dump()`.
struct DumpedLayer {
    std::vector<std::string> names;  ///< Several where layers were fused.
    std::string place;               ///< Backend and target, as in "CUDA/CUDA_FP16".
};

std::vector<DumpedLayer> layers_in_dump(std::string_view dump);

/// Where the layer `name` ran. If the importer replaced it, where all layers ran, provided that they agree. Empty if
/// the dump does not say.
std::string place_of(const std::vector<DumpedLayer>& layers, std::string_view name);

}  // namespace bcast::opencv
