#pragma once

#include <functional>
#include <string>
#include <vector>

namespace bcast {

struct Launch {
    std::string kernel;
    bool accepted = true;  ///< A driver may reject a launch, and not every engine checks.
};

/// Starts listening to this process's CUDA kernel launches. False if bcast was built without CUPTI, or CUPTI cannot
/// be used here, as under another profiler.
bool watch_cuda_launches();

/// Reports a launch that a runner saw by other means, once the driver has answered.
void log_launch(const Launch& launch);

/// While it lives, `listener` is called for each launch, inside the engine's call that made it.
class LaunchListener {
public:
    explicit LaunchListener(std::function<void(const Launch&)> listener);
    LaunchListener(const LaunchListener&) = delete;
    LaunchListener& operator=(const LaunchListener&) = delete;
    ~LaunchListener();
};

/// "void cv::raw::eltwise_op_vec<float, 4>(Span<float>)" from its mangled form becomes "eltwise_op_vec".
std::string short_kernel_name(const std::string& symbol);

}  // namespace bcast
