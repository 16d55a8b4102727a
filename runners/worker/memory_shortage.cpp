#include "runners/worker/memory_shortage.hpp"

#include <sys/mman.h>

#include "runners/protocol/journal.hpp"
#include "support/text.hpp"

namespace bcast {
namespace {

/// More copies of a case than any sound engine keeps.
constexpr int ample_copies = 16;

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

bool is_shortage_of_memory(std::string_view refusal, const Case& item) {
    if (total_bytes(item) < large_bytes) return false;
    const std::string said = lower(refusal);
    // A device's words. Its memory cannot be tried from here.
    if (said.find("out of memory") != std::string::npos) return true;
    const size_t bytes_as_f64 = total_bytes(item) / info(item.type()).bytes * sizeof(double);
    return said.find("bad_alloc") != std::string::npos && !can_reserve(bytes_as_f64, ample_copies);
}

}  // namespace bcast
