#include "runners/opencv/launch_placement.hpp"

#include <algorithm>
#include <set>

#include "support/text.hpp"

namespace bcast::opencv {
namespace {

/// The layers that ran and did the node's work. None if that is not known.
std::vector<std::string> layers_for(const LaunchesByLayer& launches, const std::vector<DumpedLayer>& dump,
                                    std::string_view node) {
    if (launches.contains(node)) return {std::string(node)};
    std::vector<std::string> layers;
    for (const DumpedLayer& box : dump) {
        if (!std::ranges::contains(box.names, node)) continue;
        std::ranges::copy_if(box.names, std::back_inserter(layers),
                             [&](const std::string& name) { return launches.contains(name); });
    }
    return layers;
}

}  // namespace

bool is_helper_kernel(std::string_view kernel) {
    constexpr std::array helpers{"convert", "copy", "fill", "set", "fp32_to_fp16", "fp16_to_fp32"};
    return std::ranges::any_of(helpers, [&](const char* helper) { return kernel.starts_with(helper); });
}

bool repeats(const std::vector<TimedLaunch>& first, const std::vector<TimedLaunch>& later) {
    std::set<size_t> launching_layers;
    for (const TimedLaunch& each : first) launching_layers.insert(each.layers_done);
    const auto is_accepted = [](const TimedLaunch& each) { return each.launch.accepted; };
    return static_cast<size_t>(std::ranges::count_if(later, is_accepted)) >= launching_layers.size();
}

LaunchesByLayer lay_to_layers(const std::vector<TimedLaunch>& launches, const std::vector<std::string>& ran_in_order) {
    LaunchesByLayer by_layer;
    for (const std::string& layer : ran_in_order) by_layer[layer];
    for (const auto& [launch, layers_done] : launches) {
        if (layers_done < ran_in_order.size()) by_layer[ran_in_order[layers_done]].push_back(launch);
    }
    return by_layer;
}

Placement placement_by_launch(const LaunchesByLayer& launches, const std::vector<DumpedLayer>& dump,
                              std::string_view node) {
    std::vector<std::string> layers = layers_for(launches, dump, node);
    const bool replaced = layers.empty();
    for (auto layer = launches.begin(); replaced && layer != launches.end(); ++layer) layers.push_back(layer->first);
    std::vector<std::string> kernels;
    size_t launching = 0;
    bool rejected = false;
    for (const std::string& layer : layers) {
        const std::vector<Launch>& its = launches.find(layer)->second;
        launching += its.empty() ? 0 : 1;
        for (const Launch& launch : its) {
            rejected = rejected || !launch.accepted;
            const std::string kernel = launch.kernel + (launch.accepted ? "" : " (rejected)");
            if (!std::ranges::contains(kernels, kernel)) kernels.push_back(kernel);
        }
    }
    if (rejected) return {false, join(kernels, "+"), "the driver rejected a launch for the node", true};
    if (launching == 0) return {false, "", "no kernel was launched for the node"};
    if (launching < layers.size())
        return {false, "", "the node was replaced, and only some layers launched a kernel", true};
    return {true, join(kernels, "+")};
}

Placement placement_by_dump(const std::vector<DumpedLayer>& dump, std::string_view wanted,
                            const LaunchesByLayer* launches, std::string_view node) {
    const std::string place = place_of(dump, node);
    if (place.empty()) return {false, "", "OpenCV does not say where the node ran", true};
    if (place != wanted) return {false, "", "OpenCV ran the node on " + place};
    if (launches == nullptr) return {true};
    Placement placement = placement_by_launch(*launches, dump, node);
    // OpenCV's word and the driver's disagree, and neither says that the CPU did it.
    placement.unproved = !placement.on_device;
    return placement;
}

}  // namespace bcast::opencv
