// Lets the Python tests hold the reference, the operand values and the ONNX writer against NumPy and ONNX.
// A tensor is one word: type:shape:hex.
//   "case ID"                 prints, for each trial: the model in hex, the expected output, the tolerance, the inputs
//   "apply OP TYPE TENSOR..." prints the reference's result

#include <fmt/format.h>

#include <iostream>

#include "runners/protocol/onnx_writer.hpp"
#include "semantics/case_id.hpp"
#include "semantics/ops/structure.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace {

using namespace bcast;

std::string hex(std::span<const std::byte> bytes) {
    return fmt::format("{:02x}", fmt::join(bytes, ""));
}

std::string word_of(const Tensor& tensor) {
    return fmt::format("{}:{}:{}", info(tensor.type).name, to_text(tensor.shape), hex(tensor.bytes()));
}

Tensor tensor_of(std::string_view word) {
    const auto parts = split(word, ':');
    Tensor tensor = Tensor::allocate(require_named(type_table, "type", parts[0]).type, parse_shape(parts[1]));
    for (size_t i = 0; i < parts[2].size() / 2; ++i)
        tensor.data[i] = static_cast<std::byte>(std::stoi(std::string(parts[2].substr(2 * i, 2)), nullptr, 16));
    return tensor;
}

void print_case(std::string_view id) {
    const TrialSeries series(parse_case(id), id);
    for (int index = 0; index < series.size(); ++index) {
        const Trial trial = series[index];
        const std::string model = onnx_model({&trial, 1});
        fmt::print("{} {} {} {},{},{}", id, hex(std::as_bytes(std::span(model))),
                   trial.expected ? word_of(reference(*trial.expected)) : "refusal", trial.tolerance.ulps,
                   info(trial.tolerance.type).digits, trial.tolerance.floor);
        for (const NamedTensor& input : trial.graph.inputs) fmt::print(" {}", word_of(input.tensor));
        fmt::print("\n");
    }
}

void print_result(const std::vector<std::string_view>& words) {
    if (const Op& op = op_named(words[1]); !op.is_elementwise()) {
        Case item{&op, {}, {}};
        std::vector<Tensor> operands;
        for (const std::string_view word : std::span(words).subspan(3)) {
            const Tensor& operand = operands.emplace_back(tensor_of(word));
            item.operands.push_back({Source::input, operand.type, operand.shape});
        }
        return fmt::print("{}\n", word_of(op.structure().reference(item, operands)));
    }
    Computation computation{&op_named(words[1]), {}, require_named(type_table, "type", words[2]).type, {}};
    for (const std::string_view word : std::span(words).subspan(3)) {
        const Tensor& operand = computation.operands.emplace_back(tensor_of(word));
        computation.shape = broadcast(Broadcast::multi, computation.shape, operand.shape).value();
    }
    fmt::print("{}\n", word_of(reference(computation)));
}

}  // namespace

int main() try {
    for (std::string line; std::getline(std::cin, line);) {
        const auto words = split(line, ' ');
        words[0] == "case" ? print_case(words[1]) : print_result(words);
    }
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
