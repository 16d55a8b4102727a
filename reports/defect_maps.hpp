#pragma once

#include "reports/matrix.hpp"

namespace bcast {

/// Cases that differ only in their shapes.
struct ShapeMap {
    std::string pattern;  ///< Their id, with a * for each shape.
    Rows rows;
};

struct DefectMaps {
    std::vector<ShapeMap> maps;
    std::vector<size_t> map_of;  ///< For each defect, one that has cases of it.
};

/// For each defect, the map that best shows where it begins and ends.
DefectMaps maps_for(const TargetResults& target);

}  // namespace bcast
