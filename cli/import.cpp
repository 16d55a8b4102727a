#include "workflows/import.hpp"

#include <fmt/core.h>

#include "cli/command.hpp"

namespace bcast::cli {
namespace {

class Import : public Command {
public:
    std::vector<Option> options() override {
        return {
            {"file", "FILE", &file_, "An OpenCV broadcast failure report, or the CSV of ggml's test-backend-ops", true},
            {"-o,--out", "DIR", &out_, "Where results go (default: results)"}};
    }

    ExitStatus run(const Context& context) override {
        fmt::print("{}", import_file(file_, out_, context.command_line, context.installation));
        return ExitStatus::as_expected;
    }

private:
    std::string file_;
    std::string out_ = "results";
};

}  // namespace

CommandEntry import_command() {
    return {"import",
            "Read another tool's file as results",
            {"bcast import Hexagon.csv --out results"},
            std::make_unique<Import>()};
}

}  // namespace bcast::cli
