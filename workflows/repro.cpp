#include "workflows/repro.hpp"

#include <fmt/format.h>

#include "defects/defects_file.hpp"
#include "reports/python_reproducer.hpp"
#include "reports/ticket.hpp"
#include "runners/protocol/onnx_writer.hpp"
#include "semantics/case_id.hpp"
#include "semantics/cause.hpp"
#include "support/error.hpp"
#include "support/text.hpp"
#include "workflows/export.hpp"
#include "workflows/relatives.hpp"
#include "workflows/run.hpp"
#include "workflows/stored_defects.hpp"

namespace bcast {
namespace {

/// Data of an earlier reproducer would be taken for this one's, and a user's own files must not be replaced.
void make_room(const Path& folder) {
    std::error_code error;
    if (!exists(folder) || is_empty(folder, error)) return;
    if (!exists(folder / "bug-report.md"))
        throw InputError(fmt::format("{} holds other files; choose another --out", folder.string()));
    // The model is written last, so a later file has been edited.
    for (const char* file : {"bug-report.md", "repro.cpp", "repro.py", "adapter.py", "run.sh"}) {
        if (exists(folder / file) && last_write_time(folder / file) > last_write_time(folder / "model.onnx", error))
            throw InputError(fmt::format("{} has been edited; choose another --out", (folder / file).string()));
    }
    for (int run = 0; remove_all(folder / fmt::format("test_data_set_{}", run)) > 0;) ++run;
    for (const char* file : {"repro.cpp", "repro.py", "adapter.py", "repro", "run.sh", "constants", "data"})
        remove_all(folder / file);
}

std::string building(const Target& target) {
    const std::string listed = read_text(target.worker.parent_path() / "compile-flags.txt");
    std::vector<std::string> flags;
    for (const std::string_view flag : lines_of(listed)) {
        // A library's file name has its version, which changes during a bisection.
        const Path unversioned = flag.substr(0, flag.starts_with('/') ? flag.rfind(".so") + 3 : 0);
        if (!flag.empty()) flags.push_back(shell_word(is_regular_file(unversioned) ? unversioned.native() : flag));
    }
    std::string lines = fmt::format("\"${{CXX:-c++}}\" -std=c++17 repro.cpp -o repro \\\n    {} || exit 125\n",
                                    join(flags, " \\\n    "));
    for (const std::string& variable : target.environment()) lines += "export " + shell_word(variable) + "\n";
    return lines;
}

std::string script_for(const Target& target) {
    const auto& adapter = target.adapter;
    return fmt::format(R"sh(#!/bin/sh
# Runs the program against the engine that failed, under any command that is given.
# Exits with 0 if the fault is gone, 1 if it is there, and 125 if that cannot be told. In the engine's checkout:
#   git bisect run sh -c 'cmake --build build || exit 125; /path/to/run.sh'
cd "$(dirname "$0")" || exit 125
{}timeout 300 "$@" {}
case $? in
    0) exit 0 ;;
    125 | 126 | 127) exit 125 ;;
    *) exit 1 ;;
esac
)sh",
                       adapter ? "" : building(target),
                       adapter ? shell_words({adapter->python, "repro.py", adapter->file.string()}) : "./repro");
}

/// With the files beside it that it imports by name, so that the folder can be sent as it is.
void copy_adapter(const Adapter& adapter, const Path& folder) {
    const std::string source = read_bytes(adapter.file);
    write_file(folder / "adapter.py", source);
    for (const std::string_view line : lines_of(source)) {
        const auto words = split(line, ' ');
        if (words.size() < 2 || (words[0] != "from" && words[0] != "import")) continue;
        const Path file = Path(std::string(words[1]) + ".py").filename();
        const Path beside = adapter.file.parent_path() / file;
        if (exists(beside) && beside != adapter.file && file != "repro.py")
            write_file(folder / file, read_bytes(beside));
    }
}

class Reproduction {
public:
    Reproduction(Target target, const ReproOptions& options)
        : target_(std::move(target)),
          options_(options),
          judge_(target_, options.run.worker, true),
          description_(judge_.identify()),
          baseline_(load_baseline(options.expected, target_.name)),
          relatives_(options.expected, target_.name, false) {}

    std::string of_case(const Case& asked) {
        const Result result{to_id(asked), failure_of(asked), as_run_text(asked, target_.min_rank),
                            std::string(loose_cases)};
        ResultTable table;
        table.add(result);
        const Knowledge known{baseline_.defects(), {no_defect}, {no_defect}};
        const Defect defect = explain_failures(table, known, {&target_, options_.run}, [&](const Rows&) {
                                  return std::map<Row, Result>{{0, result}};
                              }).list.defects.at(0);
        if (options_.keeps_case || defect.witness.empty() || defect.witness == result.id)
            return write(defect, result.id, result.outcome, folder_for(defect));
        const Outcome shown = judge_.judge(parse_case(defect.witness));
        if (shown.status != result.outcome.status) return write(defect, result.id, result.outcome, folder_for(defect));
        return fmt::format("Shrunk from {}\n", result.id) + write(defect, defect.witness, shown, folder_for(defect));
    }

    std::string of_defect(const std::string& id) {
        std::vector<Defect> defects = baseline_.defects();
        if (const auto found = read_defects(options_.results / target_.name.text()))
            defects.insert(defects.begin(), found->defects.begin(), found->defects.end());
        std::vector<std::string> ids;
        for (const Defect& defect : defects) {
            if (defect.id == id)
                return write(defect, defect.witness, failure_of(parse_case(defect.witness)), folder_for(defect));
            ids.push_back(defect.id);
        }
        if (ids.empty())
            throw InputError(fmt::format("'{}' is no case id or folder, and {} has no known defect", one_line(id, 80),
                                         target_.name.text()));
        throw unknown_name("defect", id, ids);
    }

    std::string of_all(const DefectList& list, const Path& out) {
        std::string message;
        for (const Defect& defect : list.defects) {
            if (is_missing_feature(defect.status)) continue;
            const Outcome outcome = defect.witness.empty() ? Outcome() : judge_.judge(parse_case(defect.witness));
            message +=
                outcome.status == defect.status
                    ? write(defect, defect.witness, outcome, out / defect.id)
                    : fmt::format("{}: no ticket, since its witness does not fail so by itself here\n", defect.id);
        }
        return message;
    }

private:
    Path folder_for(const Defect& defect) const {
        return options_.out.empty() ? Path("repro") / target_.name.text() / defect.id : options_.out;
    }

    Outcome failure_of(const Case& item) {
        require_memory_for(item, options_.run);
        Outcome outcome = judge_.judge(item);
        if (outcome.status == Status::pass)
            throw InputError(
                fmt::format("{} passes on {}, so there is nothing to reproduce", to_id(item), target_.name.text()));
        if (is_left_out(outcome.status)) throw Unavailable(outcome.detail);
        return outcome;
    }

    ReleasesKnown releases_of(const Defect& defect) const {
        const auto [bad, right] = relatives_.standing_of(defect, baseline_);
        ReleasesKnown known;
        for (const TargetName& each : bad) known.bad.push_back(each.version);
        for (const TargetName& each : right) known.good.push_back(each.version);
        return known;
    }

    Reproducer program_for(const Staging& staging, const std::string& title) const {
        if (target_.adapter) return python_reproducer_for(staging, target_, title);
        const Path engine_part = target_.worker.parent_path() / "reproducer.cpp.in";
        const ProgramTemplate engine(exists(engine_part) ? read_text(engine_part) : "");
        return engine.has("run") ? reproducer_for(staging, target_.name, engine, title) : Reproducer();
    }

    std::string write(const Defect& defect, const std::string& id, const Outcome& outcome, const Path& folder) const {
        const Staging staging(id, outcome, target_.min_rank, description_);
        make_room(folder);
        write_onnx_data(folder, staging.trials);
        const Reproducer reproducer = program_for(staging, defect.title);
        const bool has_program = !reproducer.program.empty();
        if (target_.adapter) copy_adapter(*target_.adapter, folder);
        if (has_program) {
            write_file(folder / (target_.adapter ? "repro.py" : "repro.cpp"), reproducer.program);
            for (const auto& [file, tensor] : reproducer.files)
                write_file(folder / file, {reinterpret_cast<const char*>(tensor.data.get()), tensor.bytes().size()});
            write_file(folder / "run.sh", script_for(target_));
            permissions(folder / "run.sh", std::filesystem::perms::owner_exec, std::filesystem::perm_options::add);
        }
        write_file(folder / "bug-report.md", ticket_for(defect, staging, description_, releases_of(defect),
                                                        reproducer.program, target_.adapter ? "python" : "cpp"));
        write_file(folder / "model.onnx", onnx_model({&staging.trials.front(), 1}));
        return fmt::format("{}  {}: {}\n  {}: {}\n  Bug report: {}\n", id, info(outcome.status).name,
                           one_line(outcome.detail, 160), defect.id, one_line(defect.title, 200),
                           (folder / "bug-report.md").string()) +
               (has_program ? fmt::format("  Run the program: {}\n", shell_word((folder / "run.sh").string())) : "");
    }

    Target target_;
    const ReproOptions& options_;
    BatchJudge judge_;
    Description description_;
    Baseline baseline_;
    Relatives relatives_;
};

}  // namespace

std::string repro(const ReproOptions& options, const Installation& installation) {
    if (!is_directory(Path(options.what))) {
        const bool is_case = options.what.contains('/');
        const std::optional<Case> item = is_case ? std::optional(parse_case(options.what)) : std::nullopt;
        if (options.target.empty() && installation.adapted.empty())
            throw InputError("--target is required for a case or a defect");
        Reproduction reproduction(
            options.target.empty() ? installation.adapted.front() : installation.target(options.target), options);
        return item ? reproduction.of_case(*item) : reproduction.of_defect(lower(options.what));
    }
    std::string message;
    for (const StoredRun& run : find_runs(options.what)) {
        const std::string name = run.record.target.text();
        if (!run.record.has_results() ||
            (!options.target.empty() && installation.target(options.target).name != run.record.target))
            continue;
        if (run.record.state == RunState::imported)
            throw InputError(fmt::format("{} holds imported results, whose target cannot run", run.folder.string()));
        const DefectList list = explain_stored(std::array{&run}, read_results(run)).list;
        if (list.defects.empty()) continue;
        message += Reproduction(target_of(run, installation), options)
                       .of_all(list, (options.out.empty() ? "repro" : options.out) / name);
    }
    return message.empty() ? "There is no defect to reproduce.\n" : message;
}

}  // namespace bcast
