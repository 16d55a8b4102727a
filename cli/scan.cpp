#include <fmt/core.h>

#include "cli/shared_options.hpp"
#include "support/error.hpp"
#include "support/text.hpp"
#include "workflows/scan/mend.hpp"

namespace bcast::cli {
namespace {

Extents parse_extents(const std::vector<std::string>& settings) {
    Extents extents;
    for (const std::string& setting : settings) {
        const size_t equals = setting.rfind('=');
        const int64_t extent =
            equals == std::string::npos ? -1 : parse_integer(setting.substr(equals + 1)).value_or(-1);
        if (extent < 0 || extent > max_elements)
            throw InputError(fmt::format("bad --dim '{}': expected NAME=NUMBER, as in batch=4", one_line(setting, 80)));
        extents[setting.substr(0, equals)] = extent;
    }
    return extents;
}

std::map<std::string, Path> parse_inputs(const std::vector<std::string>& settings) {
    std::map<std::string, Path> files;
    for (const std::string& setting : settings) {
        const size_t equals = setting.find('=');
        if (equals == std::string::npos || !files.emplace(setting.substr(0, equals), setting.substr(equals + 1)).second)
            throw InputError(
                fmt::format("bad --input '{}': expected NAME=FILE.npy, once for each name", one_line(setting, 80)));
    }
    return files;
}

/// Of the default targets, those that cannot run here are left out.
ExitStatus verdict_on(const ScannedModel& model, bool are_named) {
    std::vector<ExitStatus> statuses;
    for (const ScannedTarget& target : model.targets) {
        if (are_named || target.unavailable.empty()) statuses.push_back(exit_status(target));
    }
    if (has_parting(model)) statuses.push_back(ExitStatus::not_as_expected);
    return combined(statuses, true);
}

class Scan : public Command {
public:
    std::vector<Option> options() override {
        return std::vector<Option>{
                   {"model", "MODEL", &model_, "An ONNX file", true},
                   {"-t,--target", "T", &targets_,
                    "A target's name or a unique prefix; repeatable (default: all that run fast)"},
                   {"--dim", "NAME=N", &extents_, "The value of a symbolic extent; repeatable"},
                   {"--input", "NAME=FILE", &inputs_, "An input as a .npy file, in place of seeded values; repeatable"},
                   {"--fix", "FILE", &fix_, "Write a model that means the same and works on the target"},
                   {"--save-suite", "FILE", &suite_, "Also write the cases as a suite"},
                   {"-o,--out", "DIR", &out_, "Where scan.md and the results go (default: results-scan)"},
                   expected_.option()} +
               execution_.options();
    }

    bool runs_engines() const override { return true; }

    ExitStatus run(const Context& context) override {
        const std::vector<Target> targets = chosen_targets(targets_, context.installation);
        if (!fix_.empty() && targets.size() != 1)
            throw InputError("--fix mends a model for one target; name it with --target");
        const ScanOptions options{execution_.run_options(context), expected_.existing(context.installation), out_,
                                  context.command_line, context.installation};
        const ModelToScan model(model_, parse_extents(extents_), parse_inputs(inputs_));
        if (!fix_.empty()) require_room_for_mended(model, fix_);
        const std::string name = Path(model_).filename().string();
        const std::vector<std::string> ids = model.case_ids();
        if (!suite_.empty() && !lower(suite_).ends_with(".toml"))
            throw InputError("--save-suite takes a file name that ends in .toml");
        if (!suite_.empty() && !ids.empty()) save_suite(suite_, "The broadcasts of " + one_line(name, 200), ids);

        const Path report_file = Path(out_) / "scan.md";
        std::error_code absent;
        std::filesystem::remove(report_file, absent);
        const ScannedModel scanned = scan(model, targets, options);
        const std::string report = scan_report(scanned);
        write_file(report_file, report);
        fmt::print("{}", report);
        std::fflush(stdout);
        const Mended mended = fix_.empty() ? Mended{"", verdict_on(scanned, !targets_.empty())}
                                           : mend(model, scanned, targets.front(), options, fix_);
        write_file(report_file, report + mended.report);
        fmt::print("{}\nReport: {}\n", mended.report, report_file.string());
        return mended.status;
    }

private:
    std::string model_;
    std::vector<std::string> targets_;
    std::vector<std::string> extents_;
    std::vector<std::string> inputs_;
    std::string fix_;
    std::string suite_;
    std::string out_ = "results-scan";
    ExpectedOption expected_;
    ExecutionOptions execution_;
};

}  // namespace

CommandEntry scan_command() {
    return {"scan",
            "Check each broadcast of a model, and name the nodes that a target gets wrong",
            {"bcast scan model.onnx --target opencv-4.13.0/cpu --dim batch=4",
             "bcast scan model.onnx --target opencv-5.0.0/cpu --input x=x.npy --fix mended.onnx",
             "bcast scan model.onnx --save-suite my-model.toml"},
            std::make_unique<Scan>()};
}

}  // namespace bcast::cli
