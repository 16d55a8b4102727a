#pragma once

#include "semantics/tensor.hpp"
#include "support/files.hpp"

namespace bcast {

/// One array as numpy.save writes it, in either byte order and either layout. Throws InputError.
Tensor read_npy(const Path& file);

}  // namespace bcast
