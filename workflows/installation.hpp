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

    /// An adapter's, then those in the folders that BCAST_WORKERS lists, and then the installed ones.
    std::vector<Target> targets() const;

    /// By exact name, else by a prefix that is unique among an adapter's targets or else among all.
    Target target(std::string_view name) const;

    /// `name` is a shipped adapter or a file. With no `python`, the one on PATH runs it.
    void use_adapter(const std::string& name, const std::string& python);

    Path prefix;
    std::vector<Target> adapted = {};
};

}  // namespace bcast
