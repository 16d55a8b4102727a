#include "runners/opencv/devices.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <opencv2/core/cuda.hpp>
#include <opencv2/core/ocl.hpp>

#include "runners/opencv/release.hpp"
#include "runners/protocol/journal.hpp"
#include "runners/worker/cuda_driver.hpp"
#include "runners/worker/cuda_guard.hpp"
#include "support/text.hpp"

namespace bcast::opencv {
namespace {

using namespace cv::dnn;

/// OpenCV's internal id for the OpenVINO backend, which is the one that layers answer to.
constexpr int ngraph_backend = 1000000;

void require_target(const Device& device, const std::string& reason) {
    const auto targets = getAvailableTargets(device.backend);
    if (!std::ranges::contains(targets, device.target)) throw Unavailable(reason);
}

OpenedDevice open_cpu(const Device& /*device*/) {
    return {processor_name()};
}

OpenedDevice open_cuda(const Device& device) {
    try {
        if (cv::cuda::getCudaEnabledDeviceCount() <= 0) throw Unavailable("no CUDA device, or no driver for it");
    } catch (const cv::Exception& error) {
        throw Unavailable("no usable CUDA device: " + error.err);
    }
    const bool watched = watch_cuda_launches();
    const cv::cuda::DeviceInfo gpu;
    if (!gpu.isCompatible()) throw Unavailable(std::string("this build has no code for ") + gpu.name());
    require_target(device, std::string(gpu.name()) + " does not offer this target");
    // A memory checker must see each block for itself.
    if (std::getenv(wrapped_variable.data()) == nullptr) guard_cuda_allocations(cuda_memory());
    const cv::cuda::GpuMat shows_whether_guarded(1, 1, CV_8U);
    return {gpu.name(), watched, cuda_guard_is_in_use()};
}

OpenedDevice open_vulkan(const Device& device) {
    require_target(device, "no Vulkan device");
    return {"the Vulkan device that OpenCV chose"};
}

OpenedDevice open_openvino(const Device& device) {
    // OpenCV gives no precision hint, so on a processor with bf16 a Conv would be rounded to that.
    setenv("ONEDNN_MAX_CPU_ISA", "AVX512_CORE", 0);
    require_target(device, "OpenVINO has no CPU plugin here");
    return {processor_name()};
}

// OpenCV calls OpenCL through exported pointers. Replacing one shows the launches without patching the library.
using Enqueue = int (*)(void*, void*, unsigned, const size_t*, const size_t*, const size_t*, unsigned, const void*,
                        void*);
using KernelInfo = int (*)(void*, unsigned, size_t, void*, size_t*);
Enqueue real_enqueue = nullptr;
KernelInfo kernel_info = nullptr;

int logged_enqueue(void* queue, void* kernel, unsigned rank, const size_t* offset, const size_t* global,
                   const size_t* local, unsigned waits, const void* wait_list, void* event) {
    constexpr unsigned function_name = 0x1190;
    std::array<char, 256> name{};
    kernel_info(kernel, function_name, name.size() - 1, name.data(), nullptr);
    const int status = real_enqueue(queue, kernel, rank, offset, global, local, waits, wait_list, event);
    log_launch({name.data(), status == 0});
    return status;
}

OpenedDevice open_opencl(const Device& /*device*/) {
    // Or OpenCV drops to the CPU on any device but an Intel GPU.
    setenv("OPENCV_DNN_OPENCL_ALLOW_ALL_DEVICES", "1", 0);
    if (!cv::ocl::useOpenCL()) throw Unavailable("no OpenCL device; OPENCV_OPENCL_DEVICE chooses one");
    auto* slot = static_cast<Enqueue*>(dlsym(RTLD_DEFAULT, "clEnqueueNDRangeKernel_pfn"));
    void* library = dlopen("libOpenCL.so.1", RTLD_NOW);
    if (slot == nullptr || library == nullptr)
        throw Unavailable("this build's OpenCL launches cannot be watched, so no case could be shown to run there");
    real_enqueue = reinterpret_cast<Enqueue>(dlsym(library, "clEnqueueNDRangeKernel"));
    kernel_info = reinterpret_cast<KernelInfo>(dlsym(library, "clGetKernelInfo"));
    *slot = logged_enqueue;
    return {cv::ocl::Device::getDefault().name(), true};
}

std::vector<Placement> on_cpu(const Device& /*device*/, const Evidence& evidence) {
    const char* kernel = !has_two_engines ? "" : runs_new_engine(evidence.net) ? "new engine" : "classic engine";
    return std::vector<Placement>(evidence.trials.size(), {true, kernel});
}

/// Such a node may be a plain copy, which launches nothing.
bool may_be_copy(const Case& item) {
    return item.operands.size() == 1 || item.op->form == Form::stretch;
}

std::vector<Placement> by_dump(const Device& device, const Evidence& evidence) {
    const std::string_view wanted = device.target == DNN_TARGET_CUDA        ? "CUDA/CUDA"
                                    : device.target == DNN_TARGET_CUDA_FP16 ? "CUDA/CUDA_FP16"
                                                                            : "VULKAN/VULKAN";
    const auto layers = layers_in_dump(evidence.net.dump());
    std::vector<Placement> placements;
    for (size_t i = 0; i < evidence.trials.size(); ++i) {
        const LaunchesByLayer* launches = may_be_copy(*evidence.trials[i].item) ? nullptr : evidence.launches;
        placements.push_back(placement_by_dump(layers, wanted, launches, evidence.layers[i]));
    }
    return placements;
}

/// The dump says OpenVINO even of layers that OpenCV's own code runs inside it.
std::vector<Placement> by_support(const Device& /*device*/, const Evidence& evidence) {
    const auto dumped = layers_in_dump(evidence.net.dump());
    const auto is_native = [&](const std::string& name) {
        return evidence.net.getLayer(evidence.net.getLayerId(name))->supportBackend(ngraph_backend);
    };
    std::vector<Placement> placements;
    for (const std::string& layer : evidence.layers) {
        const bool replaced = evidence.net.getLayerId(layer) < 0;
        const auto judged = replaced ? evidence.net.getLayerNames() : std::vector{layer};
        const auto native = static_cast<size_t>(std::ranges::count_if(judged, is_native));
        const std::string place = place_of(dumped, layer);
        if (place.empty() || (replaced && native > 0 && native < judged.size())) {
            placements.push_back({false, "", "OpenCV does not say where the node ran", true});
        } else {
            placements.push_back(
                {native == judged.size() && place.contains("VINO/"), "", "OpenCV ran its own CPU code for the node"});
        }
    }
    return placements;
}

/// The dump says OpenCL even of layers that have no kernel, so only a launch counts.
std::vector<Placement> by_launch(const Device& /*device*/, const Evidence& evidence) {
    return {placement_by_launch(*evidence.launches, layers_in_dump(evidence.net.dump()), evidence.layers.front())};
}

}  // namespace

std::vector<Device> devices() {
    std::vector<Device> all{
        {"cpu", DNN_BACKEND_OPENCV, DNN_TARGET_CPU, Overhead::none, "", open_cpu, on_cpu},
        {"cuda", DNN_BACKEND_CUDA, DNN_TARGET_CUDA, Overhead::per_process, "cuDNN", open_cuda, by_dump},
        {"cuda-fp16", DNN_BACKEND_CUDA, DNN_TARGET_CUDA_FP16, Overhead::per_process, "cuDNN", open_cuda, by_dump},
        {"opencl", DNN_BACKEND_OPENCV, DNN_TARGET_OPENCL, Overhead::per_net, "OpenCL", open_opencl, by_launch},
        {"vulkan", DNN_BACKEND_VKCOM, DNN_TARGET_VULKAN, Overhead::per_net, "Vulkan", open_vulkan, by_dump},
        {"openvino", DNN_BACKEND_INFERENCE_ENGINE, DNN_TARGET_CPU, Overhead::per_net, "OpenVINO", open_openvino,
         by_support},
    };
    if (has_two_engines)
        all.push_back({"cpu-classic", DNN_BACKEND_OPENCV, DNN_TARGET_CPU, Overhead::none, "", open_cpu, on_cpu});
    return all;
}

std::string build_setting(std::string_view name) {
    for (const std::string_view line : lines_of(cv::getBuildInformation())) {
        if (line.starts_with(name) && line.substr(name.size()).starts_with(':'))
            return std::string(trim(line.substr(name.size() + 1)));
    }
    return {};
}

std::string why_absent(const Device& device) {
    if (device.build_line.empty() || build_setting(device.build_line).starts_with("YES")) return {};
    return "this build of OpenCV has no " +
           std::string(device.backend == DNN_BACKEND_CUDA ? "CUDA" : device.build_line) + " backend";
}

}  // namespace bcast::opencv
