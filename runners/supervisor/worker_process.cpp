#include "runners/supervisor/worker_process.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <cstring>

#include "runners/supervisor/machine.hpp"
#include "semantics/cause.hpp"
#include "support/text.hpp"

namespace bcast {
namespace {

using Clock = std::chrono::steady_clock;

constexpr Seconds start_limit{60};
constexpr double slowest_bytes_per_second = 10e6;
constexpr size_t output_kept = 4096;
constexpr int poll_milliseconds = 50;

int checked(int result, std::string_view action) {
    if (result < 0) throw WorkerError(fmt::format("cannot {}: {}", action, std::strerror(errno)));
    return result;
}

/// Clear of the numbers that the worker is given, so that handing over one descriptor cannot overwrite another.
Descriptor moved_high(int descriptor) {
    const Descriptor low(descriptor);
    return Descriptor(checked(fcntl(descriptor, F_DUPFD_CLOEXEC, journal_descriptor + 1), "open a descriptor"));
}

Descriptor shared_memory() {
    Descriptor memory = moved_high(checked(memfd_create("bcast-journal", MFD_CLOEXEC), "create shared memory"));
    checked(ftruncate(memory.get(), static_cast<off_t>(Journal::file_size())), "size shared memory");
    return memory;
}

std::vector<char*> pointers_to(std::vector<std::string>& texts) {
    std::vector<char*> pointers;
    pointers.reserve(texts.size() + 1);
    for (std::string& text : texts) pointers.push_back(text.data());
    pointers.push_back(nullptr);
    return pointers;
}

std::string allocator_settings(int heap_variant) {
    // Building a net is mostly small allocations, far more of each size than glibc caches by default.
    if (heap_variant == 0) return "glibc.malloc.tcache_count=4000";
    constexpr std::array cached{7, 0, 1, 4000, 2};
    constexpr std::array fills{0, 0, 255, 0, 85, 254, 0};
    return fmt::format("glibc.malloc.tcache_count={}:glibc.malloc.perturb={}:glibc.malloc.mxfast={}",
                       cached[(heap_variant - 1) % cached.size()], fills[heap_variant % fills.size()],
                       heap_variant % 3 == 0 ? 0 : 128);
}

std::vector<std::string> worker_environment(int heap_variant) {
    // OpenBLAS starts its threads when it is loaded, and threads do not survive a fork.
    std::vector<std::string> variables{"OPENBLAS_NUM_THREADS=1"};
    for (char** variable = environ; *variable != nullptr; ++variable) variables.emplace_back(*variable);
    // Idle threads must not spin on a core that another worker needs.
    if (std::getenv("OMP_WAIT_POLICY") == nullptr) variables.emplace_back("OMP_WAIT_POLICY=passive");
    if (std::getenv("GLIBC_TUNABLES") == nullptr)
        variables.push_back("GLIBC_TUNABLES=" + allocator_settings(heap_variant));
    return variables;
}

std::string last_line_of(std::string_view output) {
    const auto lines = lines_of(trim(output));
    return lines.empty() ? "" : one_line(lines.back(), 300);
}

}  // namespace

WorkerProcess::WorkerProcess(const Target& target, WorkerOptions options)
    : target_(target), options_(std::move(options)), memory_(shared_memory()), journal_(memory_.get()) {}

WorkerProcess::~WorkerProcess() {
    stop();
}

void WorkerProcess::start() {
    std::array<int, 2> ends{};
    checked(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), "open a socket");
    socket_ = Descriptor(ends[0]);
    const Descriptor their_socket = moved_high(ends[1]);
    checked(pipe2(ends.data(), O_CLOEXEC), "open a pipe");
    output_ = Descriptor(ends[0]);
    const Descriptor their_output = moved_high(ends[1]);
    fcntl(output_.get(), F_SETFL, O_NONBLOCK);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, their_output.get(), STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, their_output.get(), STDERR_FILENO);
    posix_spawn_file_actions_adddup2(&actions, their_socket.get(), socket_descriptor);
    posix_spawn_file_actions_adddup2(&actions, memory_.get(), journal_descriptor);
    // In a process group of its own, Ctrl-C does not look like a crash, and one signal ends all that it started.
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);

    std::vector<std::string> command = options_.wrap;
    for (const std::string& word : target_.command()) command.push_back(word);
    command.insert(command.end(), {"--device", target_.name.device});
    std::vector<std::string> environment = worker_environment(options_.heap_variant);
    for (const std::string& variable : target_.environment()) environment.push_back(variable);
    if (!options_.wrap.empty()) environment.push_back(std::string(wrapped_variable) + "=1");
    const int error = posix_spawnp(&pid_, command[0].c_str(), &actions, &attributes, pointers_to(command).data(),
                                   pointers_to(environment).data());
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    attempts_ = 0;
    if (error == 0) return;
    pid_ = 0;
    throw WorkerError(fmt::format("cannot start {}: {}", command[0], std::strerror(error)));
}

void WorkerProcess::stop() {
    if (pid_ == 0) return;
    kill(-pid_, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(pid_, nullptr, 0));
    pid_ = 0;
}

bool WorkerProcess::read_output() {
    std::array<char, 1 << 16> buffer;
    const ssize_t size = read(output_.get(), buffer.data(), buffer.size());
    if (size <= 0) return size < 0;
    if (!options_.wrap.empty()) std::fwrite(buffer.data(), 1, size, stderr);
    recent_output_.append(buffer.data(), size);
    if (recent_output_.size() > output_kept) recent_output_.erase(0, recent_output_.size() - output_kept);
    return true;
}

Outcome WorkerProcess::crash_from(int wait_status) const {
    const bool signalled = WIFSIGNALED(wait_status);
    std::string detail =
        signalled ? strsignal(WTERMSIG(wait_status)) : fmt::format("exit status {}", WEXITSTATUS(wait_status));
    // Only a process that ends itself has said why.
    const std::string last_words = !signalled || WTERMSIG(wait_status) == SIGABRT ? last_line_of(recent_output_) : "";
    // Which of these a bad address ends in depends on the heap.
    constexpr std::array heap_words{"malloc", "free()", "corrupt", "munmap_chunk", "realloc()", "stack smashing"};
    const bool of_memory = (signalled && (WTERMSIG(wait_status) == SIGSEGV || WTERMSIG(wait_status) == SIGBUS)) ||
                           std::ranges::any_of(heap_words, [&](const char* word) { return last_words.contains(word); });
    return {Status::crash, last_words.empty() ? detail : detail + ": " + last_words, "",
            of_memory ? make_cause(CauseKind::memory) : ""};
}

Attempt WorkerProcess::carry_out(Command command, Seconds time_limit) {
    const bool fresh = pid_ == 0;
    if (fresh) start();
    time_limit += Seconds(target_.compile_seconds);
    recent_output_.clear();
    size_t replied = 0;
    send(socket_.get(), &command, 1, MSG_NOSIGNAL);
    Attempt attempt;
    // Loading libraries and opening a device are not charged to the first case.
    auto deadline =
        Clock::now() + time_limit + (fresh || target_.overhead != Overhead::none ? start_limit : Seconds(0));
    std::array<pollfd, 2> watched{{{socket_.get(), POLLIN, 0}, {output_.get(), POLLIN, 0}}};
    while (watched[0].revents == 0) {
        poll(watched.data(), watched.size(), poll_milliseconds);
        if (watched[1].revents != 0 && !read_output()) watched[1].fd = -1;
        // A device's first net also sets up its libraries.
        const std::string_view reply = journal_.text();
        const bool started = target_.overhead == Overhead::none ||
                             (command != Command::identify && reply.find('\n') != reply.rfind('\n'));
        if (started && std::exchange(replied, reply.size()) != reply.size()) deadline = Clock::now() + time_limit;
        attempt.interrupted = options_.interrupted != nullptr && *options_.interrupted;
        if (attempt.interrupted || (watched[0].revents == 0 && Clock::now() > deadline)) {
            stop();
            if (!attempt.interrupted)
                attempt.death = {Status::timeout, fmt::format("no result in {:.3g} s", time_limit.count())};
            return attempt;
        }
    }
    int status = 0;
    const bool answered = recv(socket_.get(), &status, sizeof status, MSG_DONTWAIT) == sizeof status;
    read_output();
    if (!answered) {
        stop();
        attempt.death = {Status::crash, "the worker ended: " + last_line_of(recent_output_)};
    } else if (status != 0) {
        attempt.death = crash_from(status);
    }
    const size_t fault =
        journal_.text().starts_with(fault_mark) ? 0 : journal_.text().find("\n" + std::string(fault_mark));
    if (fault != std::string_view::npos) {
        throw WorkerError(fmt::format("the worker of {} failed: {}", target_.name.text(),
                                      one_line(trim(journal_.text().substr(fault + fault_mark.size())), 400)));
    }
    return attempt;
}

Description WorkerProcess::description_by(Command command) {
    if (!target_.why_absent.empty()) throw Unavailable(target_.why_absent);
    journal_.begin({});
    const Attempt attempt = carry_out(command, options_.time_limit);
    if (attempt.interrupted) throw Interrupted();
    const auto fail = [&](std::string_view why) {
        return WorkerError(fmt::format("the worker of {} cannot start: {}", target_.name.text(), why));
    };
    Description description;
    std::optional<std::string> version;
    for (const std::string_view line : lines_of(journal_.text())) {
        const auto fields = split(line, '\t');
        const std::string value = fields.size() > 1 ? one_line(fields[1], 410) : "";
        if (fields[0] == "unavailable" && !attempt.death) throw Unavailable(value);
        if (fields[0] == "version" && fields.back() != protocol_version) break;
        if (fields[0] == "version") {
            version = value;
        } else if (!version) {
            description.emplace_back(one_line(fields[0], 40), value);
        } else if (fields[0] == fingerprint_entry && !description.empty()) {
            description.back().second = value;
        }
    }
    // Once it has described itself, a death belongs to the nets that followed, and the run will meet it again.
    if (attempt.death && (!version || command == Command::describe)) throw fail(attempt.death->detail);
    if (!version) throw fail("it does not speak this bcast's protocol; build it again");
    if (version != target_.name.version && !target_.adapter)
        throw fail(fmt::format("its library is now version {}; build it again", *version));
    return description;
}

Description WorkerProcess::describe() {
    return description_by(Command::describe);
}

Description WorkerProcess::identify() {
    return description_by(Command::identify);
}

void WorkerProcess::warm_up() {
    // In a child first: a build that crashes on every case must be reported so, and not as a broken worker.
    journal_.begin(std::array{Order{warm_up_case}});
    const Attempt trial = carry_out(Command::check, options_.time_limit);
    const std::vector<NetRun> nets = journal_.nets();
    if (!trial.death && nets.size() == 1 && nets[0].members[0].outcome &&
        !may_be_chance(nets[0].members[0].outcome->status))
        carry_out(Command::warm_up, options_.time_limit);
}

Attempt WorkerProcess::attempt(std::span<const Order> orders, int64_t bytes, Command command) {
    // A worker that cannot start must not be taken for a crash of the case.
    try {
        if (pid_ == 0) describe();
    } catch (const Unavailable& error) {
        throw WorkerError(fmt::format("{} was lost during the run: {}", target_.name.text(), error.what()));
    }
    if (attempts_++ == 0 && target_.overhead == Overhead::none && command != Command::run_model) warm_up();
    journal_.begin(orders);
    const int64_t kills_before = bytes >= large_bytes ? out_of_memory_kills() : INT64_MAX;
    Attempt attempt =
        carry_out(command, options_.time_limit * (1 + static_cast<double>(bytes) / slowest_bytes_per_second / 10));
    // An engine may need more than was reckoned. That is this machine's limit, unless it had ample room.
    const bool killed = attempt.death && attempt.death->detail == strsignal(SIGKILL);
    if (killed && bytes >= large_bytes && out_of_memory_kills() > kills_before &&
        usable_memory() / ample_copies < bytes)
        attempt.death = {Status::skipped, "the machine ran out of memory"};
    attempt.nets = journal_.nets();
    const bool broke_off = attempt.nets.empty() || !attempt.nets.back().is_finished();
    if (broke_off && !attempt.death && !attempt.interrupted)
        attempt.death = {Status::crash, "the worker ended without a result"};
    return attempt;
}

}  // namespace bcast
