#pragma once

#include "runners/supervisor/company.hpp"
#include "runners/supervisor/worker_process.hpp"

namespace bcast {

/// An outcome as first seen, before anything is confirmed.
struct Sighting {
    Outcome outcome;
    size_t net;  ///< Its position in `Observation::nets`.
};

/// All that was seen while some cases ran once, in as many processes as that took.
struct Observation {
    struct OfCase {
        std::optional<Sighting> shared;
        std::optional<Sighting> alone;
        bool needs_process = false;  ///< Its process ended badly, and did not say for which case.
    };
    struct SeenNet {
        std::vector<size_t> cases;
        size_t process_start;  ///< The first net of its process.
    };

    std::span<const std::string> ids;
    std::vector<OfCase> cases;
    std::vector<SeenNet> nets;
    std::vector<Sighting> net_failures;  ///< Those that belong to no one case.
    bool interrupted = false;

    /// The nets that its process ran, up to and with this one.
    Company history_of(size_t net) const;
};

struct ObservationPlan {
    int64_t largest_bytes = 0;
    bool share = false;
    bool isolate = false;  ///< A process for each case.
    bool wrapped = false;  ///< A memory checker is watching, which reports only when a process ends.
    Company first = {};    ///< Nets of these cases, for the first process to run.
    size_t most_hangs = SIZE_MAX;
};

Observation observe(WorkerProcess& worker, std::span<const std::string> ids, const ObservationPlan& plan);

}  // namespace bcast
