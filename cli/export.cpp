#include "workflows/export.hpp"

#include <fmt/core.h>

#include "cli/shared_options.hpp"

namespace bcast::cli {
namespace {

class Export : public Command {
public:
    std::vector<Option> options() override {
        return cases_.options() + std::vector<Option>{{"-o,--out", "DIR", &out_, "A new or empty folder", true}};
    }

    ExitStatus run(const Context& context) override {
        fmt::print("{}", export_cases(cases_.selection(context.installation), out_));
        return ExitStatus::as_expected;
    }

private:
    SelectionOptions cases_{"smoke"};
    std::string out_;
};

}  // namespace

CommandEntry export_command() {
    return {"export",
            "Write cases as ONNX test-data folders",
            {"bcast export smoke --out cases", "bcast export witnesses --filter 'op is matmul' --out matmul"},
            std::make_unique<Export>()};
}

}  // namespace bcast::cli
