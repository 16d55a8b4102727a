#include "runners/replay.hpp"

#include <onnxruntime_cxx_api.h>
#include <strings.h>

namespace replay {
namespace {

struct Engine {
    Ort::Env environment;
    Ort::Session session{environment, "model.onnx", options()};

    static Ort::SessionOptions options() {
        const std::string device = word_named("device");
        Ort::SessionOptions options;
        options.SetIntraOpNumThreads(number_named("threads"));
        if (word_named("opt") == "off") options.SetGraphOptimizationLevel(ORT_DISABLE_ALL);
        setenv("NVIDIA_TF32_OVERRIDE", "0", 1);  // TF32 would round a Conv or MatMul to 10 bits.
        if (device == "cuda")
            options.AppendExecutionProvider_CUDA(OrtCUDAProviderOptions{});
        else if (device == "tensorrt")
            options.AppendExecutionProvider_TensorRT(OrtTensorRTProviderOptions{});
        for (const std::string& provider : Ort::GetAvailableProviders()) {
            const bool other = device != "cpu" && device != "cuda" && device != "tensorrt";
            if (other && strncasecmp(provider.c_str(), device.c_str(), device.size()) == 0)
                options.AppendExecutionProvider(provider);
        }
        return options;
    }

    Tensor run(std::vector<Tensor> inputs) {
        const auto memory = Ort::MemoryInfo::CreateCpu(OrtDeviceAllocator, OrtMemTypeDefault);
        std::vector<const char*> names;
        std::vector<Ort::Value> values;
        for (Tensor& input : inputs) {
            names.push_back(input.name.c_str());
            values.push_back(Ort::Value::CreateTensor(memory, input.bytes.data(), input.bytes.size(),
                                                      input.shape.data(), input.shape.size(),
                                                      ONNXTensorElementDataType(input.type)));
        }
        const char* wanted = "out";
        auto outputs = session.Run(Ort::RunOptions(), names.data(), values.data(), values.size(), &wanted, 1);
        const auto form = outputs[0].GetTensorTypeAndShapeInfo();
        Tensor result{"out", Type(form.GetElementType()), form.GetShape(), {}};
        const char* data = outputs[0].GetTensorData<char>();
        result.bytes.assign(data, data + result.size() * result.width());
        return result;
    }
};

}  // namespace
}  // namespace replay

int main() {
    return replay::main_with<replay::Engine>();
}
