#pragma once

#include "workflows/run.hpp"

namespace bcast {

/// Turns another tool's file into results under `out`, and says what it found.
std::string import_file(const Path& file, const Path& out, const std::string& command,
                        const Installation& installation);

}  // namespace bcast
