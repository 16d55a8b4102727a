// In a worker for a CUDA build, this `dlsym` comes before the C library's, and leads OpenCV's CUDA runtime to the
// guard.

#include <opencv2/opencv_modules.hpp>

#ifdef HAVE_OPENCV_CUDEV
#include <dlfcn.h>

#include <cstring>

#include "runners/worker/cuda_guard.hpp"

namespace {

using Lookup = void* (*)(void*, const char*) noexcept;

Lookup real_lookup() {
    static const auto real = [] {
        void* found = nullptr;
        for (const char* version : {"GLIBC_2.34", "GLIBC_2.17", "GLIBC_2.2.5"}) {
            if (found == nullptr) found = dlvsym(RTLD_NEXT, "dlsym", version);
        }
        return reinterpret_cast<Lookup>(found);
    }();
    return real;
}

/// cuDNN and cuBLAS keep their own memory, which is not under test.
[[gnu::noinline]] void* driver_function(void* library, const char* symbol, const void* caller) {
    Dl_info place{};
    const char* file = dladdr(caller, &place) != 0 ? basename(place.dli_fname) : "";
    const bool is_opencv = std::strstr(file, "opencv") != nullptr || std::strstr(file, "cudart") != nullptr ||
                           std::strstr(file, "bcast-worker") != nullptr;
    void* real = real_lookup()(library, symbol);
    return is_opencv ? bcast::with_cuda_guard(symbol, real) : real;
}

}  // namespace

extern "C" void* dlsym(void* library, const char* symbol) noexcept {
    if (std::strncmp(symbol, "cuGetProcAddress", 16) == 0)
        return driver_function(library, symbol, __builtin_return_address(0));
    // A jump, once optimised, so that RTLD_NEXT still counts from the caller.
    return real_lookup()(library, symbol);
}
#endif
