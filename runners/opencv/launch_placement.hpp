#pragma once

// Lays each kernel launch to the layer that made it, so that a neighbour's cannot stand in for the node under test.

#include <map>

#include "runners/engine.hpp"
#include "runners/opencv/dump_labels.hpp"
#include "runners/worker/launch_log.hpp"

namespace bcast::opencv {

/// Such a kernel only moves or converts data, and runs wherever the node does.
bool is_helper_kernel(std::string_view kernel);

struct TimedLaunch {
    Launch launch;
    size_t layers_done;  ///< How many layers had finished when it was made.
};

/// Whether a later run of a net did on the device what the first did. A library may also try out kernels in the first.
bool repeats(const std::vector<TimedLaunch>& first, const std::vector<TimedLaunch>& later);

/// Each layer that ran, with its launches. A layer that was fused into another did not run.
using LaunchesByLayer = std::map<std::string, std::vector<Launch>, std::less<>>;

LaunchesByLayer lay_to_layers(const std::vector<TimedLaunch>& launches, const std::vector<std::string>& ran_in_order);

/// On the device if the driver accepted a launch of the node's own layer, or of the layer that it was fused into. If
/// the importer replaced the node, every layer needs one.
Placement placement_by_launch(const LaunchesByLayer& launches, const std::vector<DumpedLayer>& dump,
                              std::string_view node);

/// For a backend whose dump tells the truth about where a layer was put. `launches` is null where they are not watched,
/// or where the node may be a plain copy.
Placement placement_by_dump(const std::vector<DumpedLayer>& dump, std::string_view wanted,
                            const LaunchesByLayer* launches, std::string_view node);

}  // namespace bcast::opencv
