// A worker loads its engine's libraries once, then forks a fresh process for each batch. It never runs a case under
// test itself, so every batch starts from the same undamaged heap.

#include <fcntl.h>
#include <fmt/core.h>
#include <malloc.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <csignal>
#include <fstream>

#include "runners/protocol/manifest.hpp"
#include "runners/protocol/model_call.hpp"
#include "runners/worker/bare_loop.hpp"
#include "runners/worker/checker.hpp"
#include "runners/worker/fingerprint.hpp"
#include "runners/worker/request.hpp"
#include "runners/worker/stopwatch.hpp"
#include "semantics/case_id.hpp"
#include "support/text.hpp"

namespace bcast {
namespace {

bool has_other_threads() {
    return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {}) > 1;
}

class ForkServer {
public:
    ForkServer(const Runner& runner, std::string device)
        : runner_(runner), device_(std::move(device)), journal_(journal_descriptor) {}

    void serve() {
        for (Command command{}; TEMP_FAILURE_RETRY(read(socket_descriptor, &command, 1)) == 1;) {
            const int status = command == Command::warm_up ? warm_up() : carry_out_in_child(command);
            if (write(socket_descriptor, &status, sizeof status) != sizeof status) return;
        }
    }

private:
    Engine& engine() {
        if (!engine_) engine_ = runner_.open(device_);
        return *engine_;
    }

    void run_warm_up_case() { check_alone(engine(), TrialSeries(parse_case(warm_up_case), warm_up_case)); }

    /// Pays once for what engines set up on first use, unless a child shows that threads stay: they would not survive
    /// a fork.
    int warm_up() {
        if (carry_out_in_child(Command::warm_up) == 0) run_warm_up_case();
        try {
            throw std::runtime_error("the first throw builds the unwinder's tables");
        } catch (const std::runtime_error&) {
            return 0;
        }
    }

    void run_model() {
        const Path folder = journal_.take_orders().at(0).id;
        const ModelCall call = read_call(folder);
        size_t position = 0;
        journal_.begin_net({&position, 1});
        journal_.record(0,
                        try_model(engine(), call, [&](const Tensor& each) { write_output(folder, position++, each); }));
    }

    void append_fingerprint() {
        journal_.append(
            fmt::format("{}\t{:016x}\n", fingerprint_entry, fingerprint_of_loaded_code() + engine().fingerprint()));
    }

    void describe(bool with_plugins) {
        try {
            for (const auto& [name, value] : engine().describe())
                journal_.append(fmt::format("{}\t{}\n", name, one_line(value, 400)));
            const Type precision = engine().traits.precision;
            if (precision != Type::f64) journal_.append(fmt::format("{}\t{}\n", precision_entry, info(precision).name));
            const OutputLimits limits = engine().traits.limits;
            if (limits.only_f32 || limits.at_least_2d)
                journal_.append(fmt::format("{}\t{} {}\n", limits_entry, limits.only_f32 ? "f32" : "",
                                            limits.at_least_2d ? "2d" : ""));
            append_fingerprint();
            journal_.append(fmt::format("version\t{}\t{}\n", runner_.version, protocol_version));
            // Last, since a build that dies on every net must still be described.
            if (!with_plugins) return;
            load_plugins(engine());
            append_fingerprint();
        } catch (const Unavailable& error) {
            journal_.append(fmt::format("unavailable\t{}\n", one_line(error.what(), 400)));
        }
    }

    [[noreturn]] void be_child(Command command, pid_t server) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        if (getppid() != server) _exit(1);
        close(socket_descriptor);
        try {
            if (command == Command::describe || command == Command::identify) describe(command == Command::identify);
            if (command == Command::check) check_request(engine(), runner_.min_rank, journal_);
            if (command == Command::time) time_batch(engine(), runner_.min_rank, journal_);
            if (command == Command::run_model) run_model();
            if (command == Command::warm_up) run_warm_up_case(), _exit(has_other_threads() ? 1 : 0);
        } catch (const std::exception& error) {
            // The engine's own exceptions never get here, so no case may be blamed.
            journal_.append(fmt::format("{}{}\n", fault_mark, one_line(error.what(), 400)));
        }
        _exit(0);
    }

    int carry_out_in_child(Command command) {
        std::array<int, 2> ends{};
        if (pipe2(ends.data(), O_CLOEXEC) != 0) throw std::system_error(errno, std::generic_category(), "pipe");
        const Descriptor hangs_up_with_child(ends[0]);
        const pid_t server = getpid();
        const pid_t child = fork();
        if (child < 0) throw std::system_error(errno, std::generic_category(), "fork");
        if (child == 0) be_child(command, server);
        close(ends[1]);
        std::array<pollfd, 2> watched{{{hangs_up_with_child.get(), POLLIN, 0}, {socket_descriptor, POLLIN, 0}}};
        TEMP_FAILURE_RETRY(poll(watched.data(), watched.size(), -1));
        if (watched[1].revents != 0) kill(0, SIGKILL);  // The supervisor is gone.
        int status = 0;
        TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
        return status;
    }

    const Runner& runner_;
    std::string device_;
    Journal journal_;
    std::unique_ptr<Engine> engine_;
};

}  // namespace

std::string processor_name() {
    std::ifstream file("/proc/cpuinfo");
    for (std::string line; std::getline(file, line);) {
        if (line.starts_with("model name")) return std::string(trim(line.substr(line.find(':') + 1)));
    }
    return "CPU";
}

int worker_main(int argc, char** argv, const Runner& runner) try {
    const std::vector<std::string> arguments(argv + 1, argv + argc);
    if (arguments.size() >= 2 && arguments[0] == "--manifest") {
        write_file(arguments[1], manifest_text(runner, arguments.size() > 2 ? arguments[2] : ""));
        return 0;
    }
    if (arguments.size() == 2 && arguments[0] == "--bare-loop") {
        run_bare_loop(runner, arguments[1]);
        return 0;
    }
    if (arguments.size() != 2 || arguments[0] != "--device")
        throw std::runtime_error("bcast starts this program; use bcast run");
    // Thousands of crashes must not leave thousands of core files.
    const rlimit no_core{0, 0};
    setrlimit(RLIMIT_CORE, &no_core);
    // Handing memory back after each net, only to fault it in again, doubles the cost of a small case.
    mallopt(M_TRIM_THRESHOLD, 64 << 20);
    mallopt(M_MMAP_THRESHOLD, 4 << 20);
    ForkServer(runner, arguments[1]).serve();
    return 0;
} catch (const std::exception& error) {
    fmt::print(stderr, "bcast-worker: {}\n", error.what());
    return 2;
}

}  // namespace bcast
