#include "workflows/replay.hpp"

#include <fmt/format.h>

#include "reports/program_template.hpp"
#include "runners/protocol/onnx_writer.hpp"
#include "support/text.hpp"

namespace bcast {

std::string replay_command(const Target& target) {
    if (const auto& adapter = target.adapter)
        return shell_words(
            {adapter->python, (adapter->host / "replay.py").string(), adapter->file.string(), adapter->argument});
    const Path replay = absolute(target.worker.parent_path() / replay_file);
    return exists(replay) ? shell_word(replay.string()) : "";
}

void stage_replay(const Path& folder, const Staging& staging, const Target& target) {
    const Graph& graph = staging.trials.front().graph;
    const ProgramTemplate engine(target.adapter ? "" : read_text(target.worker.parent_path() / "reproducer.cpp.in"));
    std::string plan =
        fmt::format("device {}\nop {}\noutput_type {}\nruns_in_all {}\n", target.name.device,
                    engine.name_for(staging.item().op->name), info(graph.output_type).onnx_code, staging.trials.size());
    const auto add_tensor = [&](const std::string& role, const std::string& name, const Tensor& tensor) {
        write_file(folder / (role + name), {reinterpret_cast<const char*>(tensor.data.get()), tensor.bytes().size()});
        plan += fmt::format("{0} {0}{1} {1} {2} {3}\n", role, name, info(tensor.type).onnx_code,
                            fmt::join(tensor.shape, " "));
    };
    for (const KeyInfo& key : key_table()) plan += fmt::format("{} {}\n", key.name, staging.item().key(key.name));
    for (const Node& node : graph.nodes)
        plan += fmt::format("node {} {} {}\n", node.name, node.op, join(node.inputs, " "));
    for (const auto& [name, tensor] : graph.constants) add_tensor("constant", name, tensor);
    for (size_t run = 0; run < staging.trials.size(); ++run) {
        for (const auto& [name, tensor] : staging.trials[run].graph.inputs)
            add_tensor(fmt::format("input{}", run), name, staging.as_fed(tensor));
    }
    write_file(folder / "replay.txt", plan);
    write_file(folder / "model.onnx", onnx_model({&staging.trials.front(), 1}));
}

std::optional<Outcome> judge_replay(const Path& folder, const Staging& staging) {
    for (size_t run = 0; run < staging.trials.size(); ++run) {
        const Path file = folder / fmt::format("output_{}", run);
        const std::string bytes = exists(file) ? read_bytes(file) : "";
        const size_t end = bytes.find('\n');
        Shape shape;
        for (const std::string_view word : split(std::string_view(bytes).substr(0, end), ' '))
            shape.push_back(parse_integer(word).value_or(0));
        const TypeInfo* type = find_onnx_type(static_cast<int>(shape.front()));
        shape.erase(shape.begin());
        if (type == nullptr || end == std::string::npos ||
            std::ssize(bytes) - static_cast<int64_t>(end) - 1 != element_count(shape) * type->bytes)
            return std::nullopt;
        const Tensor output = Tensor::allocate(type->type, shape);
        bytes.copy(reinterpret_cast<char*>(output.data.get()), output.bytes().size(), end + 1);
        if (Outcome outcome = compare(staging.trials[run], output, staging.limits); outcome.status != Status::pass)
            return outcome;
    }
    return Outcome();
}

}  // namespace bcast
