#include "runners/opencv/net.hpp"

#include "runners/opencv/release.hpp"
#include "runners/protocol/onnx_writer.hpp"
#include "support/error.hpp"

namespace bcast::opencv {

CaseNet::CaseNet(const Device& device, std::span<const Trial> trials, const std::string& model)
    : net(trials.front().item->has("via") ? cv::dnn::Net() : read_onnx(model, device.name != "cpu")) {
    const Case& item = *trials.front().item;
    for (size_t i = 0; i < trials.size(); ++i) {
        const std::string suffix = name_suffix(i, trials.size());
        for (const NamedTensor& input : trials[i].graph.inputs) input_names_.push_back(input.name + suffix);
        layer_names.push_back((item.has("via") ? "" : "onnx_node!") + std::string(subject_name) + suffix);
        output_names_.push_back(item.has("via") ? layer_names.back() : std::string(output_name) + suffix);
    }
    if (item.has("via")) add_layers(trials);
    choose(device);
    if (item.has("opt")) calling_opencv([&] { net.enableFusion(false); });
}

CaseNet::CaseNet(const Device& device, const ModelCall& call)
    : net(read_onnx_file(call.file, device.name != "cpu")), output_names_(call.outputs) {
    choose(device);
    for (const auto& [name, tensor] : call.inputs) feed(tensor, name, false);
}

void CaseNet::choose(const Device& device) {
    if (device.name == "cpu") return;
    calling_opencv([&] {
        net.setPreferableBackend(device.backend);
        net.setPreferableTarget(device.target);
    });
}

void CaseNet::add_layers(std::span<const Trial> trials) {
    calling_opencv([&] { net.setInputsNames(input_names_); });
    int first_input = 0;
    for (size_t i = 0; i < trials.size(); ++i) {
        const Graph& graph = trials[i].graph;
        if (graph.nodes.size() > 1 || !graph.constants.empty())
            throw NotApplicable("via=layer takes runtime inputs only");
        cv::dnn::LayerParams parameters;
        parameters.set("operation", layer_operation(*trials[i].item->op));
        const int layer = calling_opencv([&] { return net.addLayer(layer_names[i], "NaryEltwise", parameters); });
        int pin = 0;
        for (const std::string& name : graph.nodes.front().inputs) {
            const int input = first_input + static_cast<int>(find_named(graph.inputs, name) - graph.inputs.data());
            calling_opencv([&] { net.connect(0, input, layer, pin++); });
        }
        first_input += static_cast<int>(graph.inputs.size());
    }
}

void CaseNet::feed(std::span<const Trial> trials) {
    auto name = input_names_.begin();
    for (const Trial& trial : trials) {
        for (const NamedTensor& input : trial.graph.inputs) feed(input.tensor, *name++, trial.item->has("feed"));
    }
}

void CaseNet::feed(const Tensor& input, const std::string& name, bool as_row) {
    Tensor converted;
    const cv::Mat blob = to_mat(input, as_row, converted);
    calling_opencv([&] { net.setInput(blob, name); });  // Makes a copy.
}

void CaseNet::forward() {
    calling_opencv([&] {
        if (output_names_.size() == 1) {
            outputs_.assign(1, net.forward(output_names_.front()));
        } else {
            net.forward(outputs_, output_names_);
        }
    });
}

std::vector<Tensor> CaseNet::outputs() {
    if (outputs_.size() != output_names_.size()) throw Refused("the net gave no output");
    std::vector<Tensor> tensors;
    tensors.reserve(outputs_.size());
    for (cv::Mat& output : outputs_) {
        if (!output.empty() && !output.isContinuous()) output = calling_opencv([&] { return output.clone(); });
        tensors.push_back(to_tensor(output));
    }
    return tensors;
}

}  // namespace bcast::opencv
