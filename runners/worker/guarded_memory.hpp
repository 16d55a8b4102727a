#pragma once

#include "semantics/tensor.hpp"

namespace bcast {

/// Poisoned memory between poisoned bands. An element that is never written, or read from just outside, is then
/// wrong every time, and a short overrun is noticed and harms nothing.
void* allocate_guarded(size_t size);
void release_guarded(void* data);

/// A tensor in such memory, for engines that work on the caller's buffers.
Tensor guarded_copy(const Tensor& tensor);

/// From now on, a buffer that is far larger than a case of this size gets only its bands.
void expect_buffers_for(int64_t bytes);

/// For a runner that keeps guard bands of its own, in device memory.
void note_overrun();

/// Whether any band released since the last call had been written to.
bool take_overrun();

}  // namespace bcast
