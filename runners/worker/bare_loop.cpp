#include "runners/worker/bare_loop.hpp"

#include <fmt/core.h>

#include <chrono>
#include <iostream>

#include "runners/protocol/journal.hpp"
#include "runners/protocol/onnx_writer.hpp"
#include "semantics/case_id.hpp"

namespace bcast {
namespace {

using Seconds = std::chrono::duration<double>;

/// Making the model and the values is not charged to the loop.
Seconds time_of(const BareRun& run, std::string_view id, size_t min_rank) {
    const TrialSeries series(as_run(parse_case(id), min_rank), id);
    const Trial trial = series[0];
    const std::string model = onnx_model({&trial, 1});
    const auto start = std::chrono::steady_clock::now();
    try {
        run(trial, model);
    } catch (const std::exception&) {
        // A refusal costs the loop its time like any other case.
    }
    return std::chrono::steady_clock::now() - start;
}

}  // namespace

void run_bare_loop(const Runner& runner, const std::string& device) {
    if (!runner.open_bare) throw std::runtime_error("this runner has no bare loop");
    const BareRun run = runner.open_bare(device);
    time_of(run, warm_up_case, runner.min_rank);
    Seconds spent{};
    size_t cases = 0;
    for (std::string id; std::getline(std::cin, id); ++cases) spent += time_of(run, id, runner.min_rank);
    fmt::print("{} {}\n", cases, spent.count());
}

}  // namespace bcast
