#include "support/shell.hpp"

#include <fmt/core.h>
#include <sys/wait.h>

#include <array>
#include <cstdio>
#include <system_error>

#include "support/text.hpp"

namespace bcast {

ShellResult run_shell(const std::string& command, double most_seconds) {
    constexpr size_t most_kept = 1 << 20;
    const std::string limited = fmt::format("ulimit -c 0; exec 2>&1 </dev/null; timeout -k 1 {:.1f} sh -c {}",
                                            std::max(most_seconds, 0.1), shell_word(command));
    FILE* pipe = popen(limited.c_str(), "re");
    if (pipe == nullptr) throw std::system_error(errno, std::generic_category(), "cannot start a shell");
    std::string output;
    std::array<char, 4096> piece{};
    while (const size_t size = std::fread(piece.data(), 1, piece.size(), pipe)) {
        if (output.size() > 2 * most_kept) output.erase(0, most_kept);
        output.append(piece.data(), size);
    }
    const int status = pclose(pipe);
    return {output, WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status)};
}

}  // namespace bcast
