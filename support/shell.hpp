#pragma once

#include <string>

namespace bcast {

struct ShellResult {
    std::string output;  ///< Standard output and error together.
    int status;          ///< As a shell gives it: 128 and more for a signal, 124 if time ran out.
};

ShellResult run_shell(const std::string& command, double most_seconds);

}  // namespace bcast
