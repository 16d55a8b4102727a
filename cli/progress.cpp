#include "cli/progress.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <condition_variable>

#include "support/text.hpp"

namespace bcast::cli {

Progress::Progress(std::string title, const Selection& selection, size_t min_rank) {
    if (isatty(STDERR_FILENO) == 0) return;
    display_ = std::jthread([this, title = std::move(title), &selection, min_rank](const std::stop_token& stop) {
        using Clock = std::chrono::steady_clock;
        const auto start = Clock::now();
        uint64_t total = 0;
        for (CaseStream stream(selection, min_rank); !stop.stop_requested() && stream.next();) ++total;
        std::mutex mutex;
        std::unique_lock lock(mutex);
        while (!std::condition_variable_any().wait_for(lock, stop, std::chrono::milliseconds(200),
                                                       [&] { return stop.stop_requested(); })) {
            const uint64_t done = done_;
            const double rate = static_cast<double>(done) / std::chrono::duration<double>(Clock::now() - start).count();
            const std::string left =
                done == 0 ? ""
                          : fmt::format(", {:.0f} s left", static_cast<double>(total - std::min(total, done)) / rate);
            fmt::print(stderr, "\r{}: {} of {}, {}/s{}\x1b[K", title, grouped(done), grouped(total),
                       grouped(static_cast<uint64_t>(rate)), left);
        }
        fmt::print(stderr, "\r\x1b[K");
    });
}

}  // namespace bcast::cli
