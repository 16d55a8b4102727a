#pragma once

#include <cstddef>
#include <cstdint>

namespace bcast {

/// Both heed the limits of a container or batch job.
size_t usable_cores();
int64_t usable_memory();

/// How many processes the kernel has ended for lack of memory since it started.
int64_t out_of_memory_kills();

}  // namespace bcast
