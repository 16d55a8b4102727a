#pragma once

#include <optional>

#include "runners/worker/device_arena.hpp"

namespace bcast {

/// Of this thread's current device, if it has one.
std::optional<int64_t> free_cuda_bytes();

/// The memory of this thread's current device.
DeviceMemory& cuda_memory();

}  // namespace bcast
