#pragma once

#include <optional>
#include <variant>

#include "gate/assessment.hpp"
#include "workflows/installation.hpp"

namespace bcast::cli {

/// What every subcommand is given.
struct Context {
    Installation installation;
    std::string command_line;
    const std::atomic<bool>* interrupted;
};

/// Subcommands describe their options as data, so that only main.cpp compiles the argument parser.
struct Option {
    std::string names;  ///< Without dashes for a positional argument, which is required unless it is a list.
    std::string placeholder;
    std::variant<bool*, std::string*, std::vector<std::string>*, unsigned*, std::optional<double>*> into;
    std::string help;
    bool required = false;
};

class Command {
public:
    virtual ~Command() = default;
    virtual std::vector<Option> options() = 0;
    /// Whether it can start an engine, and so takes `--adapter`.
    virtual bool runs_engines() const { return false; }
    virtual ExitStatus run(const Context& context) = 0;
};

struct CommandEntry {
    std::string name;
    std::string summary;
    std::vector<std::string> examples;
    std::unique_ptr<Command> command;
    bool handles_interruption = false;  ///< Otherwise Ctrl-C ends it at once.
};

CommandEntry targets_command();
CommandEntry list_command();
CommandEntry export_command();
CommandEntry run_command();
CommandEntry hunt_command();
CommandEntry explain_command();
CommandEntry bless_command();
CommandEntry report_command();
CommandEntry diff_command();
CommandEntry repro_command();
CommandEntry import_command();
CommandEntry scan_command();
CommandEntry bench_command();
CommandEntry confirm_command();
CommandEntry survey_command();

}  // namespace bcast::cli
