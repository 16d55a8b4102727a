#include "reports/ticket.hpp"

#include <fmt/format.h>

#include "reports/defect_text.hpp"
#include "reports/markdown.hpp"
#include "runners/protocol/onnx_writer.hpp"
#include "semantics/cause.hpp"
#include "support/text.hpp"

namespace bcast {
namespace {

constexpr int64_t most_values_shown = 8;

std::string attribute_text(const Attribute& attribute) {
    return attribute.name + "=" +
           std::visit(
               []<class T>(const T& value) {
                   if constexpr (std::is_same_v<T, std::vector<int64_t>>) {
                       return fmt::format("[{}]", fmt::join(value, ","));
                   } else {
                       return fmt::format("{}", value);
                   }
               },
               attribute.value);
}

std::string graph_text(const Graph& graph) {
    std::string text;
    for (const auto& [role, tensors] : {std::pair("input", &graph.inputs), std::pair("constant", &graph.constants)}) {
        for (const auto& [name, tensor] : *tensors) {
            std::vector<std::string> values;
            for (int64_t i = 0; tensor.size() <= most_values_shown && i < tensor.size(); ++i)
                values.push_back(is_float(tensor.type) ? fmt::format("{:.7g}", tensor.at(i))
                                                       : fmt::format("{:.0f}", tensor.at(i)));
            text += fmt::format("{} {}: {}[{}]{}\n", role, name, info(tensor.type).name, fmt::join(tensor.shape, ","),
                                values.empty() ? "" : " = " + join(values, ", "));
        }
    }
    for (const Node& node : graph.nodes) {
        std::vector<std::string> arguments = node.inputs;
        for (const Attribute& attribute : node.attributes) arguments.push_back(attribute_text(attribute));
        text += fmt::format("{} = {}({})\n", &node == &graph.nodes.back() ? output_name : node.name, node.op,
                            join(arguments, ", "));
    }
    return text;
}

}  // namespace

std::string ticket_for(const Defect& defect, const Staging& staging, const Description& description,
                       const ReleasesKnown& releases, const std::string& program, std::string_view language) {
    const Trial& trial = staging.trials.back();
    const Outcome& outcome = staging.outcome;
    std::string text = fmt::format("# {}\n\n", plain(defect.title));
    for (const auto& [name, value] : description) {
        if (!is_internal_entry(name) && !name.ends_with(" id") && name != "note")
            text += fmt::format("- {}: {}\n", capitalised(name), code(value));
    }
    if (!releases.bad.empty()) text += "- Releases that have it: " + join(releases.bad, ", ") + "\n";
    if (!releases.good.empty()) text += "- Releases that are right: " + join(releases.good, ", ") + "\n";
    text +=
        fmt::format("\n## Graph\n\n{}\n\n```\n{}```\n\n## Expected\n\n",
                    staging.item().has("via") ? "Built through the engine's own API."
                                              : fmt::format("This is `model.onnx`, at opset {}.", trial.graph.opset),
                    graph_text(trial.graph));
    text += trial.expected ? fmt::format("An output of type {} and shape `[{}]`, by ONNX's broadcasting rule.\n",
                                         info(trial.expected->type).name, fmt::join(trial.expected->shape, ","))
                           : "An error, since these shapes cannot be broadcast together.\n";
    text += fmt::format(
        "\n## Actual\n\n{}: {}\n\n## When it happens\n\nThe operands are `a`, `b` and so on, and one is *stretched* on "
        "an axis along which it is repeated. A case is written "
        "`op/type/a/b`.\n\n",
        result_in_words(outcome.status), code(outcome.detail));
    Defect brief = defect;
    brief.shown.detail.clear();
    text += defect_items(brief) + "\n## To reproduce\n\n";
    if (program.empty()) return text + "Run the attached `model.onnx` on the inputs in the `test_data_set` folders.\n";
    text += "Run this program beside the attached files, as `run.sh` does. Its exit status suits `git bisect run`.";
    if (kind_of_cause(outcome.cause) == CauseKind::overrun)
        text += " The fault is in the use of memory, so run `run.sh valgrind --error-exitcode=1`.";
    if (is_right(outcome.status)) text += " Here the values are right, and it prints where the engine computed them.";
    return text + fmt::format("\n\n```{}\n{}```\n", language, program);
}

}  // namespace bcast
