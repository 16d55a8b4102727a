#pragma once

#include <cstddef>
#include <cstdint>

namespace bcast {

/// Both heed the limits of a container or batch job.
size_t usable_cores();
int64_t usable_memory();

}  // namespace bcast
