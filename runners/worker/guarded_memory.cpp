#include "runners/worker/guarded_memory.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <new>

#include "runners/protocol/journal.hpp"

namespace bcast {
namespace {

constexpr size_t alignment = 64;
constexpr size_t band = 256;
constexpr size_t huge_page = 2 << 20;

/// Lies before the lower band.
struct Header {
    void* block;
    size_t size;
};

/// Allocators are global in the engines that they are installed in.
std::atomic<bool> overrun = false;
std::atomic<size_t> largest_sane = SIZE_MAX;

bool is_intact(const std::byte* start) {
    return *start == poison && std::memcmp(start, start + 1, band - 1) == 0;
}

}  // namespace

void* allocate_guarded(size_t size) {
    // Aligned by hand: glibc's aligned allocation bypasses its per-thread cache and is several times slower.
    void* block = size < SIZE_MAX / 2 ? std::malloc(sizeof(Header) + alignment + size + 2 * band) : nullptr;
    if (block == nullptr) throw std::bad_alloc();
    auto* data = static_cast<std::byte*>(block) + sizeof(Header) + band;
    data += -reinterpret_cast<uintptr_t>(data) % alignment;
    new (data - band - sizeof(Header)) Header{block, size};
    // A size that the engine read from stray memory would otherwise cost gigabytes, and turn a refusal into a hang.
    if (size > largest_sane) {
        std::memset(data - band, static_cast<int>(poison), band);
        std::memset(data + size, static_cast<int>(poison), band);
        return data;
    }
    if (size > 4 * huge_page)
        madvise(data + -reinterpret_cast<uintptr_t>(data) % huge_page, size - huge_page, MADV_HUGEPAGE);
    std::memset(data - band, static_cast<int>(poison), size + 2 * band);
    return data;
}

void release_guarded(void* data) {
    if (data == nullptr) return;
    const auto* bytes = static_cast<const std::byte*>(data);
    const auto* header = reinterpret_cast<const Header*>(bytes - band - sizeof(Header));
    if (is_intact(bytes - band) && is_intact(bytes + header->size)) return std::free(header->block);
    // Freeing a damaged block could crash, so it is kept until the process is replaced.
    static std::mutex mutex;
    static auto* const damaged = new std::vector<void*>;
    const std::lock_guard lock(mutex);
    damaged->push_back(data);
    overrun = true;
}

Tensor guarded_copy(const Tensor& tensor) {
    const auto bytes = tensor.bytes();
    Tensor copy{tensor.type, tensor.shape, {static_cast<std::byte*>(allocate_guarded(bytes.size())), release_guarded}};
    std::memcpy(copy.data.get(), bytes.data(), bytes.size());
    return copy;
}

void expect_buffers_for(int64_t bytes) {
    largest_sane = std::max(large_bytes, ample_copies * bytes);
}

void note_overrun() {
    overrun = true;
}

bool take_overrun() {
    return overrun.load(std::memory_order_relaxed) && overrun.exchange(false);
}

}  // namespace bcast
