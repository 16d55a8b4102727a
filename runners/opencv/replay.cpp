#include "runners/replay.hpp"

#include <algorithm>
#include <opencv2/dnn.hpp>

namespace replay {
namespace {

using namespace cv::dnn;

struct Engine {
    const std::string device = word_named("device");
    const std::vector<Type> types_by_depth{u8, i8, u16, i16, i32, f32, f64, f16, bf16, boolean, u64, i64, u32};
    Net net;

    Engine() {
        cv::setNumThreads(number_named("threads"));
        setenv("OPENCV_DNN_OPENCL_ALLOW_ALL_DEVICES", "1", 0);
        setenv("ONEDNN_MAX_CPU_ISA", "AVX512_CORE", 0);
        word_named("via") == "layer" ? add_layer() : read_model();
        if (word_named("opt") == "off") net.enableFusion(false);
        if (device == "cpu") return;
        const bool cuda = device == "cuda" || device == "cuda-fp16";
        net.setPreferableBackend(cuda                   ? DNN_BACKEND_CUDA
                                 : device == "vulkan"   ? DNN_BACKEND_VKCOM
                                 : device == "openvino" ? DNN_BACKEND_INFERENCE_ENGINE
                                                        : DNN_BACKEND_OPENCV);
        net.setPreferableTarget(device == "cuda"     ? DNN_TARGET_CUDA
                                : cuda               ? DNN_TARGET_CUDA_FP16
                                : device == "vulkan" ? DNN_TARGET_VULKAN
                                : device == "opencl" ? DNN_TARGET_OPENCL
                                                     : DNN_TARGET_CPU);
    }

    void read_model() {
#if CV_VERSION_MAJOR >= 5
        net = readNetFromONNX(std::string("model.onnx"), device == "cpu" ? ENGINE_AUTO : ENGINE_CLASSIC);
#else
        net = readNetFromONNX("model.onnx");
#endif
    }

    void add_layer() {
        LayerParams parameters;
        parameters.set("operation", word_named("op"));
        const int layer = net.addLayer("out", "NaryEltwise", parameters);
        Words names;
        for (const Words& input : lines_named("input0")) names.push_back(input[1]);
        net.setInputsNames(names);
        const Words node = lines_named("node").at(0);
        for (size_t pin = 2; pin < node.size(); ++pin)
            net.connect(0, static_cast<int>(std::find(names.begin(), names.end(), node[pin]) - names.begin()), layer,
                        static_cast<int>(pin - 2));
    }

    Tensor run(std::vector<Tensor> inputs) {
        for (Tensor& input : inputs) {
            const std::vector<int> sizes(input.shape.begin(), input.shape.end());
            const auto depth =
                std::find(types_by_depth.begin(), types_by_depth.end(), input.type) - types_by_depth.begin();
            net.setInput(
                cv::Mat(static_cast<int>(sizes.size()), sizes.data(), static_cast<int>(depth), input.bytes.data()),
                input.name);
        }
        const cv::Mat out = net.forward("out");
        // A Mat that was never given a shape has no elements, unlike a scalar.
        Tensor result{"out",
                      types_by_depth[out.depth()],
                      std::vector<int64_t>(out.dims == 0 && out.empty() ? 1 : out.dims),
                      {out.data, out.data + out.total() * out.elemSize()}};
        for (int axis = 0; axis < out.dims; ++axis) result.shape[axis] = out.size[axis];
        return result;
    }
};

}  // namespace
}  // namespace replay

int main() {
    return replay::main_with<replay::Engine>();
}
