#pragma once

#include "runners/engine.hpp"
#include "semantics/target_name.hpp"
#include "support/files.hpp"

namespace bcast {

/// A Python file that stands for an engine, and what runs it.
struct Adapter {
    Path file;
    std::string argument;  ///< What followed a shipped adapter's name and a colon.
    std::string python;
    Path host;             ///< The folder of bcast's own Python files.
    Path library;          ///< The worker, as a library for Python to load.
    std::string as_typed;  ///< The options that name it, as shell words.
};

/// A device of one build of an engine.
struct Target {
    TargetName name;
    Overhead overhead = Overhead::none;
    size_t min_rank = 0;
    std::string why_absent;
    bool is_gpu = false;
    Path worker;
    int compile_seconds = 0;
    bool is_optimiser = false;
    std::optional<Adapter> adapter = {};

    /// What starts its worker, but for the worker's own arguments.
    std::vector<std::string> command() const;
    /// NAME=VALUE for each variable that its engine needs.
    std::vector<std::string> environment() const;
};

/// A worker's folder holds these two. The manifest is written when the worker is built, so that listing targets does
/// not load every engine.
constexpr std::string_view worker_file = "bcast-worker";
constexpr std::string_view manifest_file = "targets.txt";

/// A shipped runner's folder also has this: a program with nothing from bcast, which reads its case from files.
constexpr std::string_view replay_file = "bcast-replay";

std::string manifest_text(const Runner& runner, std::string_view label);

/// Asks the adapter. Throws InputError if it is at fault, and Unavailable if a package is missing.
std::vector<Target> targets_of(const Adapter& adapter);

/// The targets of the workers in the subfolders of `folders`, oldest release first.
std::vector<Target> find_targets(const std::vector<Path>& folders);

/// By exact name, else by unique prefix.
const Target& target_named(const std::vector<Target>& targets, std::string_view name);

}  // namespace bcast
