#include "runners/worker/memory_shortage.hpp"

#include <sys/mman.h>

#include <algorithm>

#include "runners/protocol/journal.hpp"
#include "support/text.hpp"

namespace bcast {
namespace {

/// A device holds the operands and the output, and at most a few buffers for converting them.
constexpr int ample_device_copies = 4;

constexpr std::array allocation_failures{"out of memory",       "outofmemory",        "outofdevicememory", "bad_alloc",
                                         "insufficient memory", "failed to allocate", "could not allocate"};

/// The pages are never touched, so asking costs nothing.
bool can_reserve(size_t bytes, int times) {
    if (times == 0) return true;
    void* block = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (block == MAP_FAILED) return false;
    const bool got_rest = can_reserve(bytes, times - 1);
    munmap(block, bytes);
    return got_rest;
}

}  // namespace

bool is_shortage_of_memory(std::string_view refusal, const Case& item, std::optional<int64_t> free_device_bytes) {
    const std::string said = lower(refusal);
    const auto is_said = [&](const char* words) { return said.contains(words); };
    if (total_bytes(item) < large_bytes || std::ranges::none_of(allocation_failures, is_said)) return false;
    const int64_t width = info(item.type()).bytes;
    const int64_t elements = total_bytes(item) / width;
    if (free_device_bytes &&
        *free_device_bytes < ample_device_copies * elements * std::max<int64_t>(width, sizeof(float)))
        return true;
    return !can_reserve(elements * sizeof(double), ample_copies);
}

}  // namespace bcast
