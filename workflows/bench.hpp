#pragma once

#include "gate/assessment.hpp"
#include "reports/timings.hpp"
#include "runners/supervisor/worker_process.hpp"

namespace bcast {

/// The selected cases that have an output to time, each after its baseline.
std::vector<Timing> cases_to_time(const Selection& selection);

/// Times each case in `repeats` processes, one case at a time. Throws Interrupted.
void measure(WorkerProcess& worker, std::vector<Timing>& timings, unsigned repeats);

ExitStatus exit_status(const std::vector<Timing>& timings);

}  // namespace bcast
