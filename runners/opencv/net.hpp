#pragma once

#include "runners/opencv/devices.hpp"

namespace bcast::opencv {

/// OpenCV's net for some trials, and nothing around it.
class CaseNet {
public:
    /// `model` is not read for a case with via=layer.
    CaseNet(const Device& device, std::span<const Trial> trials, const std::string& model);
    /// A user's model, which is fed at once.
    CaseNet(const Device& device, const ModelCall& call);

    void feed(std::span<const Trial> trials);
    void forward();
    /// They share the net's memory.
    std::vector<Tensor> outputs();

    cv::dnn::Net net;
    std::vector<std::string> layer_names;  ///< Of each trial's layer under test.

private:
    void choose(const Device& device);
    void feed(const Tensor& input, const std::string& name, bool as_row);
    void add_layers(std::span<const Trial> trials);

    std::vector<std::string> input_names_;
    std::vector<std::string> output_names_;
    std::vector<cv::Mat> outputs_;
};

}  // namespace bcast::opencv
