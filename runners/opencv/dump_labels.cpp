#include "runners/opencv/dump_labels.hpp"

#include <algorithm>

#include "support/text.hpp"

namespace bcast::opencv {

std::vector<DumpedLayer> layers_in_dump(std::string_view dump) {
    constexpr std::string_view opening = "[label=\"";
    std::vector<DumpedLayer> layers;
    for (const std::string_view line : lines_of(dump)) {
        const size_t start = line.find(opening);
        const size_t end = line.rfind("\\n");
        if (start == std::string_view::npos || end == std::string_view::npos || !line.contains("fillcolor")) continue;
        const std::string_view label = line.substr(start + opening.size(), end - start - opening.size());
        DumpedLayer& layer = layers.emplace_back();
        layer.place = label.substr(label.rfind('\\') + 2);
        for (std::string_view member : split(label, '|')) {
            member = trim(member.substr(member.starts_with('{') ? 1 : 0));
            layer.names.emplace_back(member.substr(0, member.find('\\')));
        }
    }
    return layers;
}

std::string place_of(const std::vector<DumpedLayer>& layers, std::string_view name) {
    for (const DumpedLayer& layer : layers) {
        if (std::ranges::contains(layer.names, name)) return layer.place;
    }
    const auto differs = [&](const DumpedLayer& layer) { return layer.place != layers.front().place; };
    return layers.empty() || std::ranges::any_of(layers, differs) ? "" : layers.front().place;
}

}  // namespace bcast::opencv
