#include <fmt/core.h>

#include "cli/shared_options.hpp"
#include "support/error.hpp"

namespace bcast::cli {
namespace {

class List : public Command {
public:
    std::vector<Option> options() override {
        return cases_.options() +
               std::vector<Option>{{"--count", "", &count_, "Print only how many there are"},
                                   {"-t,--target", "T", &target_, "Filter on the shapes that this target is given"}};
    }

    bool runs_engines() const override { return true; }

    ExitStatus run(const Context& context) override {
        const Selection selection = cases_.selection(context.installation);
        const size_t min_rank = target_.empty() ? 0 : chosen_targets({target_}, context.installation).front().min_rank;
        uint64_t count = 0;
        for (CaseStream stream(selection, min_rank); const auto selected = stream.next(); ++count) {
            if (!count_) fmt::print("{}\n", selected->id);
        }
        if (count_) fmt::print("{}\n", count);
        if (count == 0) throw InputError("no case selected");
        return ExitStatus::as_expected;
    }

private:
    SelectionOptions cases_;
    bool count_ = false;
    std::string target_;
};

}  // namespace

CommandEntry list_command() {
    return {"list",
            "Print case ids, one a line",
            {"bcast list standard --count", "bcast list smoke --filter 'op is where and a is stretched'"},
            std::make_unique<List>()};
}

}  // namespace bcast::cli
