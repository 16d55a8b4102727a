#include "runners/worker/cuda_driver.hpp"

#include <dlfcn.h>

namespace bcast {
namespace {

/// The driver is loaded and not linked, so that the same worker runs where there is none.
template <class... Arguments>
bool driver_does(const char* name, Arguments... arguments) {
    static void* const library = dlopen("libcuda.so.1", RTLD_NOW);
    void* function = library != nullptr ? dlsym(library, name) : nullptr;
    return function != nullptr && reinterpret_cast<int (*)(Arguments...)>(function)(arguments...) == 0;
}

class CudaMemory : public DeviceMemory {
public:
    uint64_t allocate(size_t size) override {
        uint64_t address = 0;
        return driver_does("cuMemAlloc_v2", &address, size) ? address : 0;
    }

    void release(uint64_t address) override { driver_does("cuMemFree_v2", address); }

    // Engines work on streams that do not wait for the default one, so only the whole context gives an order.
    bool fill(uint64_t address, size_t size, std::byte value) override {
        return driver_does("cuCtxSynchronize") &&
               driver_does("cuMemsetD8_v2", address, static_cast<unsigned char>(value), size) &&
               driver_does("cuCtxSynchronize");
    }

    bool read(uint64_t address, std::span<std::byte> into) override {
        return driver_does("cuCtxSynchronize") &&
               driver_does("cuMemcpyDtoH_v2", static_cast<void*>(into.data()), address, into.size());
    }
};

}  // namespace

std::optional<int64_t> free_cuda_bytes() {
    size_t free = 0;
    size_t total = 0;
    return driver_does("cuMemGetInfo_v2", &free, &total) ? std::optional(static_cast<int64_t>(free)) : std::nullopt;
}

DeviceMemory& cuda_memory() {
    static CudaMemory memory;
    return memory;
}

}  // namespace bcast
