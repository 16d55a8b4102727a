#pragma once

#include <string>
#include <vector>

namespace bcast {

/// Starts listening to this process's CUDA kernel launches. False if bcast was built without CUPTI, or CUPTI cannot
/// be used here, as under another profiler.
bool watch_cuda_launches();

/// Records a launch that a runner saw by other means.
void log_launch(std::string kernel);

/// The kernels launched since the last call.
std::vector<std::string> take_launches();

/// "void cv::raw::eltwise_op_vec<float, 4>(Span<float>)" from its mangled form becomes "eltwise_op_vec".
std::string short_kernel_name(const std::string& symbol);

}  // namespace bcast
