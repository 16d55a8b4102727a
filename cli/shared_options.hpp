#pragma once

#include "cli/command.hpp"
#include "runners/supervisor/supervisor.hpp"

namespace bcast::cli {

/// Which cases: for `list`, `run` and `bench`.
struct SelectionOptions {
    std::string default_suite = "standard";
    std::vector<std::string> suites = {};
    std::vector<std::string> ids = {};
    std::vector<std::string> id_files = {};
    std::string filter = {};
    std::string shard = "1/1";

    std::vector<Option> options();
    Selection selection(const Installation& installation) const;
};

/// How workers are run.
struct ExecutionOptions {
    unsigned jobs = 0;
    bool isolate = false;
    std::optional<double> timeout;
    std::optional<double> memory;
    std::string wrap;

    std::vector<Option> options();
    RunOptions run_options(const Context& context) const;
};

struct ExpectedOption {
    std::string folder;

    Option option();
    /// For reading. Warns of a folder that does not exist, which may be a typing mistake.
    Path existing(const Installation& installation) const;
};

std::vector<Option> operator+(std::vector<Option> some, const std::vector<Option>& more);

/// The named targets. With no name, all that an adapter or else this build has, but for those that compile each case.
std::vector<Target> chosen_targets(const std::vector<std::string>& names, const Installation& installation);

/// One status for several targets. One that was asked for by name and could not run keeps the whole from passing.
ExitStatus combined(const std::vector<ExitStatus>& statuses, bool named);

}  // namespace bcast::cli
