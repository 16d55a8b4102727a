#pragma once

#include "workflows/installation.hpp"

namespace bcast {

struct PublishOptions {
    std::vector<Path> folders;
    Path out;  ///< If empty, the one folder itself unless it needs merging, else "report".
    Path expected;
    bool brief = false;  ///< Leave out the files that grow with the cases.
};

/// Writes each target's reports, merging shards, and the reports across targets. Says what it wrote.
std::string publish(const PublishOptions& options, const Installation& installation);

}  // namespace bcast
