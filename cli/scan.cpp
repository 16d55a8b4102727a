#include "workflows/scan.hpp"

#include <fmt/core.h>

#include "cli/shared_options.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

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

class Scan : public Command {
public:
    std::vector<Option> options() override {
        return std::vector<Option>{
                   {"model", "MODEL", &model_, "An ONNX file; its external weights are not needed", true},
                   {"-t,--target", "T", &targets_,
                    "A target's name or a unique prefix; repeatable (default: all that run fast)"},
                   {"--dim", "NAME=N", &extents_, "The value of a symbolic extent; repeatable"},
                   {"--save-suite", "FILE", &suite_, "Also write the cases as a suite"},
                   {"-o,--out", "DIR", &out_, "Where scan.md and the results go (default: results-scan)"},
                   expected_.option()} +
               execution_.options();
    }

    bool runs_engines() const override { return true; }

    ExitStatus run(const Context& context) override {
        const std::vector<Target> targets = chosen_targets(targets_, context.installation);
        const RunOptions options = execution_.run_options(context);
        const ModelCases model = cases_of_model(model_, parse_extents(extents_));
        const std::string name = Path(model_).filename().string();
        const std::vector<std::string> ids = distinct_ids(model);
        if (!suite_.empty() && !lower(suite_).ends_with(".toml"))
            throw InputError("--save-suite takes a file name that ends in .toml");
        if (!suite_.empty() && !ids.empty()) save_suite(suite_, "The broadcasts of " + one_line(name, 200), ids);

        const Path report_file = Path(out_) / "scan.md";
        std::error_code absent;
        std::filesystem::remove(report_file, absent);
        const Path expected = expected_.existing(context.installation);
        std::vector<ScannedTarget> scanned;
        std::vector<ExitStatus> statuses;
        for (const Target& target : ids.empty() ? std::vector<Target>() : targets) {
            const Baseline baseline = load_baseline(expected, target.name);
            scanned.push_back(scan_target(target, model, options, baseline,
                                          expected_option(baseline, context.installation),
                                          Path(out_) / target.name.text(), context.command_line));
            statuses.push_back(exit_status(scanned.back()));
        }
        const std::string report = scan_report(name, model, scanned);
        write_file(report_file, report);
        fmt::print("{}\nReport: {}\n", report, report_file.string());
        if (ids.empty()) throw InputError("no node of the model could be checked");
        return combined(statuses, !targets_.empty());
    }

private:
    std::string model_;
    std::vector<std::string> targets_;
    std::vector<std::string> extents_;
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
             "bcast scan model.onnx --save-suite my-model.toml"},
            std::make_unique<Scan>()};
}

}  // namespace bcast::cli
