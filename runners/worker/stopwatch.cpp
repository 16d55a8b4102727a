#include "runners/worker/stopwatch.hpp"

#include <algorithm>
#include <chrono>

#include "runners/worker/checker.hpp"
#include "semantics/case_id.hpp"

namespace bcast {
namespace {

constexpr int warm_up_runs = 2;
constexpr int timed_runs = 7;

/// Of the fastest run, since other work on the machine only ever adds time.
std::chrono::nanoseconds fastest_run(Engine& engine, const Trial& trial) {
    using Clock = std::chrono::steady_clock;
    const auto session = engine.load({&trial, 1});
    session->run({&trial, 1});
    auto fastest = Clock::duration::max();
    for (int run = -warm_up_runs; run < timed_runs; ++run) {
        const auto start = Clock::now();
        session->run_again({&trial, 1});
        if (run >= 0) fastest = std::min(fastest, Clock::now() - start);
    }
    return fastest;
}

}  // namespace

void time_batch(Engine& engine, size_t min_rank, Journal& journal) {
    const std::vector<Order> orders = journal.take_orders();
    for (size_t index = 0; index < orders.size(); ++index) {
        const std::string_view id = orders[index].id;
        journal.begin_net({&index, 1});
        const TrialSeries series(as_run(parse_case(id), min_rank), id, engine.traits.precision);
        Checked checked = check_alone(engine, series);
        if (checked.outcome.status == Status::pass)
            checked.outcome.detail = std::to_string(fastest_run(engine, series[0]).count());
        journal.record(0, checked.outcome);
        if (!checked.process_is_sound) return;
    }
}

}  // namespace bcast
