#include "runners/worker/launch_log.hpp"

#include <cxxabi.h>

#include <memory>
#include <mutex>
#include <utility>

#ifdef BCAST_CUPTI_FILE
#include <cupti.h>
#include <dlfcn.h>
#endif

namespace bcast {
namespace {

/// Drivers call back without a context of ours.
std::mutex listener_mutex;
std::function<void(const Launch&)> current_listener;

#ifdef BCAST_CUPTI_FILE
void CUPTIAPI on_driver_call(void* /*unused*/, CUpti_CallbackDomain /*domain*/, CUpti_CallbackId /*id*/,
                             const void* data) {
    const auto* call = static_cast<const CUpti_CallbackData*>(data);
    if (call->callbackSite != CUPTI_API_EXIT) return;
    log_launch({call->symbolName != nullptr ? short_kernel_name(call->symbolName) : "unnamed",
                *static_cast<const CUresult*>(call->functionReturnValue) == CUDA_SUCCESS});
}
#endif

}  // namespace

#ifdef BCAST_CUPTI_FILE
bool watch_cuda_launches() {
    // Loaded and not linked, so that the same worker runs where the toolkit is elsewhere or absent.
    void* library = dlopen(BCAST_CUPTI_NAME, RTLD_NOW);
    if (library == nullptr) library = dlopen(BCAST_CUPTI_FILE, RTLD_NOW);
    if (library == nullptr) return false;
    const auto subscribe = reinterpret_cast<decltype(&cuptiSubscribe)>(dlsym(library, "cuptiSubscribe"));
    const auto enable = reinterpret_cast<decltype(&cuptiEnableCallback)>(dlsym(library, "cuptiEnableCallback"));
    CUpti_SubscriberHandle subscriber = nullptr;
    if (subscribe == nullptr || enable == nullptr || subscribe(&subscriber, on_driver_call, nullptr) != CUPTI_SUCCESS)
        return false;
    for (const auto id : {CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel, CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel_ptsz,
                          CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx, CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx_ptsz}) {
        if (enable(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, id) != CUPTI_SUCCESS) return false;
    }
    return true;
}
#else
bool watch_cuda_launches() {
    return false;
}
#endif

void log_launch(const Launch& launch) {
    const std::lock_guard lock(listener_mutex);
    if (current_listener) current_listener(launch);
}

LaunchListener::LaunchListener(std::function<void(const Launch&)> listener) {
    const std::lock_guard lock(listener_mutex);
    current_listener = std::move(listener);
}

LaunchListener::~LaunchListener() {
    const std::lock_guard lock(listener_mutex);
    current_listener = nullptr;
}

std::string short_kernel_name(const std::string& symbol) {
    const std::unique_ptr<char, void (*)(void*)> demangled(
        abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), std::free);
    std::string name = demangled ? demangled.get() : symbol;
    if (const size_t unnamed = name.find("(anonymous namespace)"); unnamed < name.find('<'))
        name.erase(0, name.find(')', unnamed) + 1);
    name.resize(std::min(name.size(), name.find_first_of("<(")));
    return name.substr(name.find_last_of(": ") + 1);
}

}  // namespace bcast
