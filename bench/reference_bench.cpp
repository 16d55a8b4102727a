// The cost of checking a large output, beside that of copying it.

#include <benchmark/benchmark.h>

#include <cstring>

#include "semantics/case_id.hpp"
#include "semantics/comparison.hpp"

namespace {

using namespace bcast;

void check_output(benchmark::State& state, const char* id) {
    const TrialSeries series(parse_case(id), id);
    const Trial trial = series[0];
    const Tensor output = reference(*trial.expected);
    while (state.KeepRunning()) {
        if (compare(trial, output).status != Status::pass) state.SkipWithError("the check failed");
    }
    state.SetBytesProcessed(state.iterations() * total_bytes(series.item()));
}

/// The same bytes: operands and output.
void copy_bytes(benchmark::State& state, const char* id) {
    const std::vector<char> from(total_bytes(parse_case(id)), 1);
    std::vector<char> to(from.size());
    while (state.KeepRunning()) benchmark::DoNotOptimize(std::memcpy(to.data(), from.data(), from.size()));
    state.SetBytesProcessed(state.iterations() * std::ssize(from));
}

}  // namespace

int main(int argc, char** argv) {
    for (const char* id : {"add/f32/4096x4096/4096x4096", "add/f32/4096x4096/4096x1", "mul/f32/4x64x256x256/1x64x1x1",
                           "sub/f32/4096x1/1x4096", "add/f32/5000000x3/1x3", "add/i32/4096x4096/1x4096"}) {
        benchmark::RegisterBenchmark(id, check_output, id)
            ->Name(std::string("check ") + id)
            ->Unit(benchmark::kMillisecond);
        benchmark::RegisterBenchmark(id, copy_bytes, id)
            ->Name(std::string("memcpy ") + id)
            ->Unit(benchmark::kMillisecond);
    }
    benchmark::Initialize(&argc, argv);
    benchmark::RunSpecifiedBenchmarks();
}
