#pragma once

#include "runners/engine.hpp"

namespace bcast {

/// The loop that bcast is measured against: one thread, a fresh net for each case, one run, no check, no isolation.
/// Reads ids from the standard input, and prints the number of cases and the seconds spent in the engine.
void run_bare_loop(const Runner& runner, const std::string& device);

}  // namespace bcast
