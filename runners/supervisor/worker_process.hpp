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
    /// Each number but 0 lays the heap out and fills it in another way, which only a fault of memory can notice.
    int heap_variant = 0;
};

/// The user asked to stop.
struct Interrupted {};

/// A worker cannot be used at all, through no fault of any case.
struct WorkerError : std::runtime_error {
    using std::runtime_error::runtime_error;
};

/// What became of a request in one fresh process.
struct Attempt {
    std::vector<NetRun> nets;      ///< The process may stop early of its own accord.
    std::optional<Outcome> death;  ///< Inside the last net if that is not finished, else after it.
    bool interrupted = false;

    /// For a request of one case.
    const Outcome& only_outcome() const { return death ? *death : nets.at(0).members.at(0).outcome.value(); }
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

    /// The same, with a fingerprint that covers the engine's plugins too. That takes a net or two.
    Description identify();

    /// `bytes` is the size of the largest case, which earns it more time.
    Attempt attempt(std::span<const Order> orders, int64_t bytes, Command command = Command::check);

private:
    void start();
    void stop();
    Description description_by(Command command);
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
