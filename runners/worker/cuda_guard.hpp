#pragma once

// Puts an engine's cudaMalloc in a DeviceArena. The CUDA runtime is usually linked into the engine, with its symbols
// hidden, but it gets every driver function through cuGetProcAddress, and that one through dlsym.

#include <string_view>

#include "runners/worker/device_arena.hpp"

namespace bcast {

/// What the engine's `dlsym` of a driver function should give in place of `real`.
void* with_cuda_guard(std::string_view symbol, void* real);

/// Until this is called, allocations go to the driver.
void guard_cuda_allocations(DeviceMemory& memory);

/// Whether any allocation has come through the guard.
bool cuda_guard_is_in_use();

/// See `DeviceArena::check`.
void check_cuda_guard();

}  // namespace bcast
