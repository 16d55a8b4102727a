#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <csignal>

#include "cli/command.hpp"
#include "runners/supervisor/worker_process.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace bcast::cli {
namespace {

std::atomic<bool> interrupted = false;

/// The first signal lets the command save its results. A second ends it at once.
void catch_interruption() {
    struct sigaction action{};
    action.sa_handler = [](int /*signal*/) { interrupted = true; };
    action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
    sigaction(SIGINT, &action, nullptr);
    sigaction(SIGTERM, &action, nullptr);
}

void add_option(CLI::App& app, const Option& option) {
    std::visit(
        [&]<class T>(T* into) {
            if constexpr (std::is_same_v<T, bool>) {
                app.add_flag(option.names, *into, option.help);
            } else {
                CLI::Option* added = app.add_option(option.names, *into, option.help)
                                         ->type_name(option.placeholder)
                                         ->required(option.required);
                // Or `--target T grid` would take the suite for a second target.
                if (option.names.starts_with('-')) added->allow_extra_args(false);
            }
        },
        option.into);
}

ExitStatus run(int argc, char** argv) {
    std::vector<CommandEntry> entries;
    for (const auto make : {targets_command, list_command, export_command, run_command, hunt_command, explain_command,
                            bless_command, report_command, diff_command, repro_command, import_command, scan_command,
                            bench_command, confirm_command, survey_command}) {
        entries.push_back(make());
    }
    CLI::App app("Checks how inference engines broadcast, explains what they get wrong, and gates changes.", "bcast");
    app.set_version_flag("--version", "bcast " BCAST_VERSION);
    app.footer(
        "Examples:\n  bcast run grid --target opencv-4.13.0/cpu\n  bcast explain results\n  bcast run --help\n\n"
        "Exit status: 0 as expected, 1 not as expected, 2 bad usage or input, 77 cannot run here.\n"
        "Only run, hunt, diff, scan, bench, confirm and survey give a verdict.");
    app.require_subcommand(0, 1);
    std::string adapter;
    std::string python;
    for (CommandEntry& entry : entries) {
        CLI::App* subcommand = app.add_subcommand(entry.name, entry.summary);
        subcommand->footer("Examples:\n  " + join(entry.examples, "\n  "));
        for (const Option& option : entry.command->options()) add_option(*subcommand, option);
        if (!entry.command->runs_engines()) continue;
        add_option(*subcommand, {"--adapter", "NAME|FILE", &adapter, "An engine or optimiser that Python can call"});
        add_option(*subcommand, {"--python", "PROGRAM", &python, "The interpreter for the adapter (default: python3)"});
    }
    if (argc > 1 && argv[1][0] != '-') require_named(entries, "command", argv[1]);
    try {
        app.parse(argc, argv);
    } catch (const CLI::Success& request) {
        app.exit(request);
        return ExitStatus::as_expected;
    }
    if (app.get_subcommands().empty()) {
        fmt::print(stderr, "{}", app.help());
        return ExitStatus::bad_input;
    }
    std::string command_line = "bcast";
    for (const char* argument : std::span(argv + 1, argc - 1)) command_line += " " + shell_word(argument);
    const CommandEntry& entry = require_named(entries, "command", app.get_subcommands().front()->get_name());
    Installation installation = Installation::of_this_program();
    if (!adapter.empty() || !python.empty()) installation.use_adapter(adapter, python);
    if (entry.handles_interruption) catch_interruption();
    const ExitStatus status = entry.command->run({installation, command_line, &interrupted});
    if (std::fflush(stdout) != 0) throw std::system_error(errno, std::generic_category(), "cannot write the output");
    return status;
}

int complain(std::string_view message, ExitStatus status) {
    std::fflush(stdout);
    std::fputs(("bcast: " + replace_all(std::string(message), "\n", " ") + "\n").c_str(), stderr);
    return static_cast<int>(status);
}

}  // namespace
}  // namespace bcast::cli

int main(int argc, char** argv) {
    using namespace bcast;
    try {
        std::signal(SIGXFSZ, SIG_IGN);  // A file size limit is then an error with a message.
        return static_cast<int>(cli::run(argc, argv));
    } catch (const Interrupted&) {
        return cli::complain("interrupted", ExitStatus::interrupted);
    } catch (const Unavailable& error) {
        return cli::complain(std::string("the target cannot run here: ") + error.what(), ExitStatus::cannot_run);
    } catch (const std::exception& error) {
        return cli::complain(error.what(), ExitStatus::bad_input);
    }
}
