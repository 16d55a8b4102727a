#pragma once

#include "runners/protocol/manifest.hpp"

namespace bcast {

/// Where this bcast's data and workers are. A build folder, an install prefix and a bundle are laid out alike, and
/// found from the program's own place, so any of them can be moved.
struct Installation {
    static Installation of_this_program();

    Path suites() const { return prefix / "share/bcast/suites"; }
    Path expected() const { return std::filesystem::weakly_canonical(prefix / "share/bcast/expected"); }
    Path templates() const { return prefix / "share/bcast/templates"; }

    /// Those in the folders that BCAST_WORKERS lists, and then the installed ones.
    std::vector<Target> targets() const;

    Path prefix;
};

}  // namespace bcast
