#include "runners/worker/cuda_guard.hpp"

#include <mutex>
#include <optional>

namespace bcast {
namespace {

constexpr int success = 0;
constexpr int out_of_memory = 2;

/// The driver calls back without a context of ours.
struct Guard {
    std::mutex mutex;
    std::optional<DeviceArena> arena;
    bool in_use = false;
    int (*allocate)(uint64_t*, size_t) = nullptr;
    int (*release)(uint64_t) = nullptr;
    int (*find_before_12)(const char*, void**, int, uint64_t) = nullptr;
    int (*find)(const char*, void**, int, uint64_t, void*) = nullptr;
};

Guard& guard() {
    // Never destroyed: an engine's statics free device memory after ours are gone.
    static auto* const only = new Guard;
    return *only;
}

int allocate(uint64_t* address, size_t size) {
    const std::lock_guard lock(guard().mutex);
    if (!guard().arena || size == 0) return guard().allocate(address, size);
    guard().in_use = true;
    *address = guard().arena->allocate(size);
    return *address != 0 ? success : out_of_memory;
}

int release(uint64_t address) {
    const std::lock_guard lock(guard().mutex);
    return guard().arena && guard().arena->release(address) ? success : guard().release(address);
}

template <class Function>
void* in_place_of(void* real, Function*& kept, Function* ours) {
    kept = reinterpret_cast<Function*>(real);
    return reinterpret_cast<void*>(ours);
}

/// The driver is asked for a function by its plain name and the CUDA release whose form of it is wanted.
int replace_found(int status, std::string_view name, void** function, int release_wanted) {
    if (status != success || *function == nullptr) return status;
    if (name == "cuGetProcAddress")
        *function = with_cuda_guard(release_wanted >= 12000 ? "cuGetProcAddress_v2" : name, *function);
    if (name == "cuMemAlloc" && release_wanted >= 3020) *function = in_place_of(*function, guard().allocate, allocate);
    if (name == "cuMemFree" && release_wanted >= 3020) *function = in_place_of(*function, guard().release, release);
    return status;
}

int find_before_12(const char* name, void** function, int release_wanted, uint64_t flags) {
    return replace_found(guard().find_before_12(name, function, release_wanted, flags), name, function, release_wanted);
}

int find(const char* name, void** function, int release_wanted, uint64_t flags, void* reason) {
    return replace_found(guard().find(name, function, release_wanted, flags, reason), name, function, release_wanted);
}

}  // namespace

void* with_cuda_guard(std::string_view symbol, void* real) {
    if (real != nullptr && symbol == "cuGetProcAddress_v2") return in_place_of(real, guard().find, find);
    if (real != nullptr && symbol == "cuGetProcAddress")
        return in_place_of(real, guard().find_before_12, find_before_12);
    return real;
}

void guard_cuda_allocations(DeviceMemory& memory) {
    const std::lock_guard lock(guard().mutex);
    guard().arena.emplace(memory);
}

bool cuda_guard_is_in_use() {
    const std::lock_guard lock(guard().mutex);
    return guard().in_use;
}

void check_cuda_guard() {
    const std::lock_guard lock(guard().mutex);
    if (guard().arena) guard().arena->check();
}

}  // namespace bcast
