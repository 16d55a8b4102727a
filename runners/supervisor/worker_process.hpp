#pragma once

#include <chrono>

#include "runners/protocol/journal.hpp"
#include "runners/protocol/manifest.hpp"

namespace bcast {

using Seconds = std::chrono::duration<double>;

struct WorkerOptions {
    Seconds time_limit{10};         ///< For one small case.
    std::vector<std::string> wrap;  ///< A command to run workers under. Their output is then shown.
    const std::atomic<bool>* interrupted = nullptr;
};

/// The user asked to stop.
struct Interrupted {};

/// A worker cannot be used at all, through no fault of any case.
struct WorkerError : std::runtime_error {
    using std::runtime_error::runtime_error;
};

/// What became of a batch in one fresh process.
struct Attempt {
    std::vector<Outcome> outcomes;  ///< Of the cases that finished. The process may stop early of its own accord.
    std::optional<Outcome> death;
    size_t sharing = 0;  ///< If it ended inside a shared net, the cases after `outcomes` that the net spanned.
    bool interrupted = false;
};

/// The supervisor's end of one worker. Starts it when needed, and again after a hang.
class WorkerProcess {
public:
    WorkerProcess(const Target& target, WorkerOptions options);
    WorkerProcess(const WorkerProcess&) = delete;
    WorkerProcess& operator=(const WorkerProcess&) = delete;
    ~WorkerProcess();

    /// Throws Unavailable if the target cannot run here.
    Description describe();

    /// Cases from `share_from` on may share a net. `bytes` is the size of the largest, which earns it more time.
    Attempt attempt(std::span<const std::string> ids, size_t share_from, int64_t bytes,
                    Command command = Command::check);

private:
    void start();
    void stop();
    void warm_up();
    Attempt carry_out(Command command, Seconds time_limit);
    /// False once the worker's output has ended.
    bool read_output();
    Outcome crash_from(int wait_status) const;

    const Target& target_;
    WorkerOptions options_;
    Descriptor memory_;
    Journal journal_;
    Descriptor socket_;
    Descriptor output_;
    pid_t pid_ = 0;
    int attempts_ = 0;
    std::string recent_output_;
};

}  // namespace bcast
