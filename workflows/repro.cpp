#include "workflows/repro.hpp"

#include <fmt/format.h>

#include "reports/markdown.hpp"
#include "runners/protocol/onnx_writer.hpp"
#include "semantics/case_id.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace bcast {
namespace {

/// The trials that ran on the same net as the one that failed, up to that one.
std::vector<Trial> trials_to_replay(const TrialSeries& series, const Outcome& outcome) {
    const bool says_which = is_silently_wrong(outcome.status);
    const int last = says_which ? std::min(noted_trial(outcome), series.size() - 1) : series.size() - 1;
    std::vector<Trial> trials;
    for (int index = 0; index <= last; ++index) {
        Trial trial = series[index];
        if (!trials.empty() && !have_same_constants(trials.back().graph, trial.graph)) {
            if (!says_which) break;
            trials.clear();
        }
        trials.push_back(std::move(trial));
    }
    return trials;
}

std::string_view type_in_program(Type type) {
    return type == Type::boolean ? "boolean" : info(type).name;
}

std::string data_file(size_t run, std::string_view role, size_t position) {
    return fmt::format("test_data_set_{}/{}_{}.pb", run, role, position);
}

std::string constant_file(const std::string& name) {
    return "constants/" + name + ".pb";
}

/// Writes a tensor's file, and returns the C++ that loads it.
std::string stored(const Path& folder, const std::string& file, std::string_view name, const Tensor& tensor) {
    write_file(folder / file, onnx_tensor(name, tensor));
    return fmt::format(R"(load("{}", "{}", {}, {{{}}}))", file, name, type_in_program(tensor.type),
                       fmt::join(tensor.shape, ", "));
}

std::string store_runs(const Path& folder, const std::vector<Trial>& trials) {
    std::string statements;
    for (size_t run = 0; run < trials.size(); ++run) {
        const Trial& trial = trials[run];
        std::vector<std::string> inputs;
        for (const NamedTensor& input : trial.graph.inputs) {
            inputs.push_back(stored(folder, data_file(run, "input", inputs.size()), input.name, input.tensor));
        }
        statements += fmt::format("    output = engine.run({{{}}});\n", join(inputs, ",\n                         "));
        if (!trial.expected) continue;
        const std::string expected =
            stored(folder, data_file(run, "output", 0), output_name, reference(*trial.expected));
        statements += fmt::format("    if (!matches(output, {})) return 1;\n", expected);
    }
    return statements;
}

std::string program_for(const Path& folder, const std::vector<Trial>& trials, const Target& target,
                        const Installation& installation) {
    const Trial& trial = trials.front();
    const Case& item = *trial.item;
    const Path engine_part = target.worker.parent_path() / "reproducer.cpp.in";
    if (!exists(engine_part)) return {};
    std::vector<std::string> operands;
    for (const std::string& name : find_named(trial.graph.nodes, subject_name)->inputs)
        operands.push_back('"' + name + '"');
    std::string program = replace_all(read_text(installation.templates() / "reproducer.cpp.in"), "@ENGINE@",
                                      trim(read_text(engine_part)));
    // For an engine that reads no ONNX.
    std::vector<std::string> nodes;
    std::vector<std::string> constants;
    for (const Node& node : trial.graph.nodes)
        nodes.push_back(fmt::format(R"({{"{}", "{}", "{}"}})", node.name, node.op, join(node.inputs, R"(", ")")));
    for (const NamedTensor& constant : trial.graph.constants) {
        if (program.find("@CONSTANTS@") != std::string::npos)
            constants.push_back(stored(folder, constant_file(constant.name), constant.name, constant.tensor));
    }
    const std::vector<std::pair<std::string, std::string>> blanks{
        {"@NODES@", join(nodes, ", ")},
        {"@CONSTANTS@", join(constants, ", ")},
        {"@OUTPUT_TYPE@", std::string(type_in_program(trial.graph.output_type))},
        {"@RUNS@", std::string(trim(store_runs(folder, trials)))},
        {"@VALID@", trial.expected ? "true" : "false"},
        {"@TOLERANCE@",
         fmt::format("{}, {}, {}", trial.tolerance.ulps, info(trial.tolerance.type).digits, trial.tolerance.floor)},
        {"@DEVICE@", target.name.device},
        {"@OP@", std::string(item.op->name)},
        {"@OPERANDS@", join(operands, ", ")},
    };
    for (const auto& [blank, text] : blanks) program = replace_all(program, blank, text);
    for (const KeyInfo& key : key_table())
        program = replace_all(program, fmt::format("@{}@", key.name), item.key(key.name));
    return program;
}

/// The same blanks for the prebuilt program, with the files that `program_for` wrote.
std::string replay_plan(const std::vector<Trial>& trials, const Target& target) {
    const Trial& trial = trials.front();
    const auto tensor_line = [](const std::string& role, const std::string& file, std::string_view name, Type type,
                                const Shape& shape) {
        return fmt::format("{} {} {} {} {}\n", role, file, name, info(type).onnx_code, fmt::join(shape, " "));
    };
    std::string plan = fmt::format(
        "DEVICE {}\nOP {}\nOUTPUT_TYPE {}\nVALID {:d}\nTOLERANCE {} {} {}\nRUNS {}\noperands {}\n", target.name.device,
        trial.item->op->name, info(trial.graph.output_type).onnx_code, trial.expected.has_value(), trial.tolerance.ulps,
        info(trial.tolerance.type).digits, trial.tolerance.floor, trials.size(),
        join(find_named(trial.graph.nodes, subject_name)->inputs, " "));
    for (const KeyInfo& key : key_table()) plan += fmt::format("{} {}\n", key.name, trial.item->key(key.name));
    for (const Node& node : trial.graph.nodes)
        plan += fmt::format("node {} {} {}\n", node.name, node.op, join(node.inputs, " "));
    for (const auto& [name, tensor] : trial.graph.constants)
        plan += tensor_line("constant", constant_file(name), name, tensor.type, tensor.shape);
    for (size_t run = 0; run < trials.size(); ++run) {
        size_t position = 0;
        for (const auto& [name, tensor] : trials[run].graph.inputs)
            plan += tensor_line(fmt::format("input{}", run), data_file(run, "input", position++), name, tensor.type,
                                tensor.shape);
        if (const auto& expected = trials[run].expected)
            plan += tensor_line(fmt::format("output{}", run), data_file(run, "output", 0), output_name, expected->type,
                                expected->shape);
    }
    return plan;
}

std::string build_script(const Target& target) {
    const std::string listed = read_text(target.worker.parent_path() / "compile-flags.txt");
    std::vector<std::string> flags;
    for (const std::string_view flag : lines_of(listed)) {
        if (!flag.empty()) flags.push_back(shell_word(flag));
    }
    return fmt::format(
        "#!/bin/sh\n# Builds the program against the library that failed, and runs it under any command that is "
        "given.\n"
        "set -e\ncd \"$(dirname \"$0\")\"\n\"${{CXX:-c++}}\" -std=c++17 repro.cpp -o repro \\\n    {} || exit "
        "125\nexec \"$@\" ./repro\n",
        join(flags, " \\\n    "));
}

std::string bug_report(const Failure& failure, const Trial& trial, const Description& description,
                       const std::string& program) {
    const Case& item = *trial.item;
    std::vector<std::string> shapes;
    for (const Operand& operand : item.operands) shapes.push_back(fmt::format("[{}]", fmt::join(operand.shape, ",")));
    std::string text = fmt::format("# {} of {} {}: {}\n\n", item.op->onnx_name, info(item.type()).name,
                                   join(shapes, " and "), info(failure.outcome.status).words);
    for (const auto& [name, value] : description) {
        if (name != fingerprint_entry) text += fmt::format("- {}: {}\n", capitalised(name), code(value));
    }
    text += fmt::format("- Case: {}\n\n## Graph\n\n```\n", code(to_id(failure.item)));
    for (const auto& [role, tensors] :
         {std::pair("input", &trial.graph.inputs), std::pair("constant", &trial.graph.constants)}) {
        for (const NamedTensor& each : *tensors)
            text += fmt::format("{} {}: {} [{}]\n", role, each.name, info(each.tensor.type).name,
                                fmt::join(each.tensor.shape, ","));
    }
    for (const Node& node : trial.graph.nodes)
        text += fmt::format("{} = {}({})\n", &node == &trial.graph.nodes.back() ? output_name : node.name, node.op,
                            join(node.inputs, ", "));
    text += "```\n\n## Expected\n\n";
    text +=
        trial.expected
            ? fmt::format("An output of shape `[{}]` with the values of `output_0.pb`, by ONNX's broadcasting rule.\n",
                          fmt::join(trial.expected->shape, ","))
            : "An error: these shapes cannot be broadcast together.\n";
    text += fmt::format("\n## Actual\n\n{}: {}\n\n## To reproduce\n\n", capitalised(info(failure.outcome.status).words),
                        code(failure.outcome.detail));
    if (program.empty()) return text + "Run the attached `model.onnx` on the inputs in the `test_data_set` folders.\n";
    text += "Build this program and run it beside the attached files. It exits with 0 only if the result is right.";
    if (failure.outcome.status == Status::unstable)
        text += " The fault is in the use of memory, so run it under valgrind.";
    if (failure.outcome.status == Status::fallback)
        text += " Here the values are right; it prints where the engine computed them.";
    return text + fmt::format("\n\n<details><summary>repro.cpp</summary>\n\n```cpp\n{}```\n\n</details>\n", program);
}

/// Data of an earlier reproducer would be taken for this one's, and a user's own files must not be replaced.
void make_room(const Path& folder) {
    std::error_code error;
    if (!exists(folder) || is_empty(folder, error)) return;
    if (!exists(folder / "bug-report.md"))
        throw InputError(fmt::format("{} holds other files; choose another --out", folder.string()));
    // The model is written last, so a later file has been edited.
    for (const char* file : {"bug-report.md", "repro.cpp", "run.sh"}) {
        if (exists(folder / file) && last_write_time(folder / file) > last_write_time(folder / "model.onnx", error))
            throw InputError(fmt::format("{} has been edited; choose another --out", (folder / file).string()));
    }
    for (int run = 0; remove_all(folder / fmt::format("test_data_set_{}", run)) > 0;) ++run;
    for (const char* file : {"repro.cpp", "repro", "run.sh", "constants"}) remove_all(folder / file);
}

}  // namespace

std::string write_reproducer(const Path& folder, const Failure& failure, const Target& target,
                             const Description& description, const Installation& installation) {
    const TypeInfo* precision = find_named(type_table, entry_in(description, precision_entry));
    const TrialSeries series(as_run(failure.item, target.min_rank), to_id(failure.item),
                             precision != nullptr ? precision->type : Type::f64);
    const std::vector<Trial> trials = trials_to_replay(series, failure.outcome);
    make_room(folder);
    const std::string program = program_for(folder, trials, target, installation);
    if (program.empty()) {
        store_runs(folder, trials);
    } else {
        write_file(folder / "repro.cpp", program);
        write_file(folder / "run.sh", build_script(target));
        permissions(folder / "run.sh", std::filesystem::perms::owner_exec, std::filesystem::perm_options::add);
    }
    write_file(folder / "bug-report.md", bug_report(failure, trials.back(), description, program));
    write_file(folder / "model.onnx", onnx_model({&trials.front(), 1}));
    return replay_plan(trials, target);
}

}  // namespace bcast
