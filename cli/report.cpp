#include "workflows/report.hpp"

#include <fmt/core.h>

#include "cli/shared_options.hpp"

namespace bcast::cli {
namespace {

class Report : public Command {
public:
    std::vector<Option> options() override {
        return {{"folders", "DIR", &folders_, "Folders of results: targets, releases or shards", true},
                {"-o,--out", "DIR", &out_,
                 "Where reports go (default: the folder itself if there is one and it needs no merging, else report)"},
                {"--brief", "", &brief_,
                 "For publishing: only the matrix, the page, the history and a table of defects for each target"},
                expected_.option()};
    }

    ExitStatus run(const Context& context) override {
        fmt::print("{}",
                   publish({{folders_.begin(), folders_.end()}, out_, expected_.existing(context.installation), brief_},
                           context.installation));
        return ExitStatus::as_expected;
    }

private:
    std::vector<std::string> folders_;
    std::string out_;
    bool brief_ = false;
    ExpectedOption expected_;
};

}  // namespace

CommandEntry report_command() {
    return {"report",
            "Merge shards, and write reports, a support matrix and the history of each defect",
            {"bcast report results", "bcast report shard-1 shard-2 --out merged"},
            std::make_unique<Report>()};
}

}  // namespace bcast::cli
