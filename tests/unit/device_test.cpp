// What decides verdicts on a GPU, apart from any GPU: placement, and guard bands in device memory.

#include <cstring>

#include "runners/opencv/launch_placement.hpp"
#include "runners/worker/cuda_guard.hpp"
#include "runners/worker/guarded_memory.hpp"
#include "tests/unit/helpers.hpp"

namespace bcast::test {
namespace {

using namespace opencv;

TEST(Placement, IsReadForTheNodeUnderTest) {
    const auto layers = opencv::layers_in_dump(R"(digraph G {
	"conv" [label="conv\nConvolution\nkernel_size (HxW): 1 x 1\loutput: 1 x 2\lCUDA/CUDA_FP16\n" fillcolor="#ff4848" style=filled shape=box]
	"cluster_0" [label="{tested\nNaryEltwise\n | after\nReLU\noutput: 1 x 2\lOCV/CUDA\n }" fillcolor="#ffffb3" style=filled shape=record]
	"conv" -> "cluster_0"
})");
    EXPECT_EQ(opencv::place_of(layers, "conv"), "CUDA/CUDA_FP16");
    EXPECT_EQ(opencv::place_of(layers, "tested"), "OCV/CUDA");
    EXPECT_EQ(opencv::place_of(layers, "after"), "OCV/CUDA");
    EXPECT_EQ(opencv::place_of(layers, "replaced"), "");
    EXPECT_EQ(opencv::place_of({}, "tested"), "");
}

TEST(Placement, ShortensKernelNames) {
    EXPECT_EQ(short_kernel_name("_ZN2cv3raw14eltwise_op_vecIfLm4EEEvPT_"), "eltwise_op_vec");
    EXPECT_EQ(short_kernel_name("plain_name"), "plain_name");
}

Placement on_cuda(const std::vector<DumpedLayer>& dump, const std::vector<std::string>& ran,
                  const std::vector<TimedLaunch>& launches, std::string_view node = "tested") {
    const LaunchesByLayer by_layer = lay_to_layers(launches, ran);
    return placement_by_dump(dump, "CUDA/CUDA", &by_layer, node);
}

TEST(Placement, ANeighboursLaunchDoesNotStandIn) {
    const std::vector<DumpedLayer> dump{{{"conv"}, "CUDA/CUDA"}, {{"tested"}, "CUDA/CUDA"}, {{"after"}, "CUDA/CUDA"}};
    const std::vector<std::string> ran{"conv", "tested", "after"};
    const Placement without = on_cuda(dump, ran, {{{"gemm"}, 0}, {{"bias"}, 0}, {{"relu"}, 2}});
    EXPECT_TRUE(!without.on_device && without.unproved);
    const Placement with = on_cuda(dump, ran, {{{"gemm"}, 0}, {{"eltwise"}, 1}, {{"relu"}, 2}});
    EXPECT_TRUE(with.on_device);
    EXPECT_EQ(with.kernel, "eltwise");
    EXPECT_FALSE(on_cuda(dump, ran, {{{"gemm"}, 0}, {{"relu"}, 2}}, "replaced").on_device);
}

TEST(Placement, ARejectedLaunchIsNoProof) {
    const Placement placement = on_cuda({{{"tested"}, "CUDA/CUDA"}}, {"tested"}, {{{"eltwise", false}, 0}});
    EXPECT_FALSE(placement.on_device);
    EXPECT_EQ(placement.kernel, "eltwise (rejected)");
    EXPECT_FALSE(repeats({{{"eltwise"}, 0}}, {{{"eltwise", false}, 0}}));
    EXPECT_TRUE(repeats({{{"trial"}, 0}, {{"gemm"}, 0}}, {{{"gemm"}, 0}}));
}

TEST(Placement, AFusedNodeHasTheLaunchOfItsHost) {
    EXPECT_TRUE(on_cuda({{{"conv", "tested"}, "CUDA/CUDA"}}, {"conv"}, {{{"gemm"}, 0}}).on_device);
}

TEST(Placement, EachNodeOfASharedNetIsJudgedByItself) {
    const std::vector<DumpedLayer> dump{
        {{"tested.0"}, "OCV/CPU"}, {{"tested.1"}, "CUDA/CUDA"}, {{"tested.2"}, "CUDA/CUDA"}};
    const auto of = [&](std::string_view node) {
        return on_cuda(dump, {"tested.0", "tested.1", "tested.2"}, {{{"sum"}, 1}, {{"sum"}, 1}, {{"sum"}, 1}}, node);
    };
    EXPECT_TRUE(!of("tested.0").on_device && !of("tested.0").unproved);
    EXPECT_TRUE(of("tested.1").on_device);
    EXPECT_TRUE(of("tested.2").unproved);
}

std::byte* bytes_at(uint64_t address) {
    return reinterpret_cast<std::byte*>(address);
}

struct HostMemory : DeviceMemory {
    uint64_t allocate(size_t size) override { return reinterpret_cast<uint64_t>(blocks.emplace_back(size).data()); }
    void release(uint64_t address) override {
        blocks.remove_if([&](const auto& block) { return block.data() == bytes_at(address); });
    }
    bool fill(uint64_t address, size_t size, std::byte value) override {
        return std::fill_n(bytes_at(address), size, value) != nullptr;
    }
    bool read(uint64_t address, std::span<std::byte> into) override {
        return std::memcpy(into.data(), bytes_at(address), into.size()) != nullptr;
    }

    std::list<std::vector<std::byte>> blocks;
};

TEST(DeviceArena, PoisonsEachBlockAndNoticesExactlyTheWritesOutsideIt) {
    HostMemory memory;
    DeviceArena arena(memory);
    for_all(200, [&] {
        std::vector<std::pair<uint64_t, size_t>> blocks(1 + any_below(5));
        for (auto& [address, size] : blocks) {
            size = any_below(20) == 0 ? (3 + any_below(3)) << 20 : 1 + any_below(600);
            address = arena.allocate(size);
            RC_ASSERT(std::count(bytes_at(address), bytes_at(address) + size, poison) == static_cast<ptrdiff_t>(size));
            std::fill_n(bytes_at(address), size, std::byte{1});
        }
        const auto [address, size] = any_of(blocks);
        const size_t fault = any_below(3);
        if (fault == 1) *bytes_at(address + size + any_below(256)) = {};
        if (fault == 2) *bytes_at(address - 1 - any_below(256)) = {};
        for (const auto& block : blocks) RC_ASSERT(arena.release(block.first));
        arena.check();
        RC_ASSERT(take_overrun() == (fault > 0));
    });
    EXPECT_LE(memory.blocks.size(), 5);
    EXPECT_FALSE(arena.release(16));
}

TEST(CudaGuard, TakesTheAllocationsOfARuntimeThatAsksTheDriverForItsFunctions) {
    using Find = int (*)(const char*, void**, int, uint64_t, void*);
    using Allocate = int (*)(uint64_t*, size_t);
    static const Allocate refuses = [](uint64_t*, size_t) { return 1; };
    static const Find driver = [](const char* name, void** function, int, uint64_t, void*) {
        *function = std::string_view(name) == "cuGetProcAddress" ? reinterpret_cast<void*>(driver)
                                                                 : reinterpret_cast<void*>(refuses);
        return 0;
    };
    void* function = with_cuda_guard("cuGetProcAddress_v2", reinterpret_cast<void*>(driver));
    for (const char* name : {"cuGetProcAddress", "cuMemAlloc"})
        reinterpret_cast<Find>(function)(name, &function, 13000, 0, nullptr);
    uint64_t address = 0;
    EXPECT_EQ(reinterpret_cast<Allocate>(function)(&address, 8), 1);
    static HostMemory memory;
    guard_cuda_allocations(memory);
    ASSERT_EQ(reinterpret_cast<Allocate>(function)(&address, 8), 0);
    *bytes_at(address + 8) = {};
    check_cuda_guard();
    EXPECT_TRUE(cuda_guard_is_in_use() && take_overrun());
}

}  // namespace
}  // namespace bcast::test
