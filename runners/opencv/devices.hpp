#pragma once

#include <opencv2/dnn/dnn.hpp>

#include "runners/opencv/launch_placement.hpp"

namespace bcast::opencv {

/// What a device has to go on when it says where the nodes under test ran.
struct Evidence {
    cv::dnn::Net& net;
    std::span<const Trial> trials;
    const std::vector<std::string>& layers;  ///< The name of each trial's layer under test.
    const LaunchesByLayer* launches;         ///< Null where they are not watched.
};

struct OpenedDevice {
    std::string model;
    bool launches_watched = false;
    bool memory_guarded = false;
};

struct Device {
    std::string_view name;
    cv::dnn::Backend backend;
    cv::dnn::Target target;
    Overhead overhead;
    std::string_view build_line;  ///< The line of OpenCV's build information that says whether it has the backend.
    OpenedDevice (*open)(const Device&);
    std::vector<Placement> (*placements)(const Device&, const Evidence&);
};

std::vector<Device> devices();

/// Why this build of OpenCV lacks a device, if it does.
std::string why_absent(const Device& device);

/// What follows "`name`:" in OpenCV's build information.
std::string build_setting(std::string_view name);

}  // namespace bcast::opencv
