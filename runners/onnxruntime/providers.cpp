#include "runners/onnxruntime/providers.hpp"

#include "support/error.hpp"
#include "support/text.hpp"

namespace bcast::onnxruntime {
namespace {

std::string short_name(const std::string& provider) {
    return replace_all(provider, "ExecutionProvider", "");
}

/// False if the generic call knows the provider by none of the spellings that releases have used.
bool append_by_name(Ort::SessionOptions& options, const std::string& provider) {
    for (const std::string& name : {provider, short_name(provider), upper(short_name(provider))}) {
        try {
            options.AppendExecutionProvider(name);
            return true;
        } catch (const Ort::Exception& error) {
            if (std::string_view(error.what()).find("Unknown provider name") == std::string_view::npos) throw;
        }
    }
    return false;
}

bool can_append(const std::string& provider) {
    try {
        Ort::SessionOptions options;
        return append_by_name(options, provider);
    } catch (const Ort::Exception&) {
        return true;  // It is known, and only its device is missing on this machine.
    }
}

/// TF32 keeps 10 bits, so a Conv or MatMul beside the node under test would make it look wrong.
void append_cuda(Ort::SessionOptions& options) {
    const OrtApi& api = Ort::GetApi();
    OrtCUDAProviderOptionsV2* made = nullptr;
    Ort::ThrowOnError(api.CreateCUDAProviderOptions(&made));
    const std::unique_ptr<OrtCUDAProviderOptionsV2, decltype(api.ReleaseCUDAProviderOptions)> cuda(
        made, api.ReleaseCUDAProviderOptions);
    const char* name = "use_tf32";
    const char* value = "0";
    if (ORT_API_VERSION >= 18) Ort::ThrowOnError(api.UpdateCUDAProviderOptions(made, &name, &value, 1));
    options.AppendExecutionProvider_CUDA_V2(*made);
}

}  // namespace

std::string device_of(const std::string& provider) {
    return lower(short_name(provider));
}

std::vector<DeviceEntry> devices() {
    const Ort::Env logs_for_providers(ORT_LOGGING_LEVEL_FATAL, "bcast");
    std::vector<DeviceEntry> entries;
    for (const std::string& provider : Ort::GetAvailableProviders()) {
        const std::string device = device_of(provider);
        const bool has_own_call = device == "cuda" || device == "tensorrt";
        if (device == "cpu") entries.push_back({device});
        // The Azure provider calls remote models and has no kernels.
        if (device != "cpu" && device != "azure" && (has_own_call || can_append(provider)))
            entries.push_back(
                {device, Overhead::per_net, "", has_own_call || device == "webgpu" || device == "migraphx"});
    }
    if (find_named(entries, "cuda") == nullptr)
        entries.push_back({"cuda", Overhead::per_net, "this build of ONNX Runtime has no CUDA provider", true});
    return entries;
}

void append_provider(Ort::SessionOptions& options, const std::string& device) {
    if (device == "cpu") return;
    // For TensorRT, and for releases that lack the option.
    setenv("NVIDIA_TF32_OVERRIDE", "0", 1);
    if (device == "cuda") return append_cuda(options);
    if (device == "tensorrt") return void(options.AppendExecutionProvider_TensorRT(OrtTensorRTProviderOptions{}));
    for (const std::string& provider : Ort::GetAvailableProviders()) {
        if (device_of(provider) == device && append_by_name(options, provider)) return;
    }
    throw Unavailable("this build of ONNX Runtime has no provider " + device);
}

}  // namespace bcast::onnxruntime
