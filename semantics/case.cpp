#include "semantics/case.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "semantics/well_formed.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace bcast {
namespace {

constexpr std::array<SourceInfo, 9> sources{{
    {Source::input, "input", 0},
    {Source::constant, "const", 0},
    {Source::same, "same", 0},
    {Source::conv, "conv", 3},
    {Source::matmul, "matmul", 2},
    {Source::batchnorm, "batchnorm", 2},
    {Source::layernorm, "layernorm", 1},
    {Source::mean, "mean", 1},
    {Source::l2, "l2", 1},
}};

std::vector<std::string> counts_up_to(int last) {
    std::vector<std::string> counts;
    for (int count = 1; count <= last; ++count) counts.push_back(std::to_string(count));
    return counts;
}

}  // namespace

std::span<const SourceInfo> source_table() {
    return sources;
}

const SourceInfo& info(Source source) {
    return sources[static_cast<size_t>(source)];
}

const std::vector<KeyInfo>& key_table() {
    static const std::vector<KeyInfo> keys{
        {"after", {"nothing", "relu", "concat", "add", "mul"}},
        {"beyond", {"0", "24", "32", "53"}},
        {"chain", counts_up_to(max_operands)},
        {"feed", {"natural", "row"}},
        {"fill", counts_up_to(99)},
        {"inplace", {"off", "on"}},
        {"offset", {"neither", "a", "b"}},
        {"opt", {"on", "off"}},
        {"overlap", {"off", "on"}},
        {"permute", {"neither", "a", "b"}},
        {"rule", {"onnx", "tile"}},
        {"runs", counts_up_to(9)},
        {"then", {"nothing"}},
        {"threads", counts_up_to(256)},
        {"via", {"onnx", "layer"}},
    };
    return keys;
}

std::string_view Case::key(std::string_view name) const {
    if (const auto given = keys.find(name); given != keys.end()) return given->second;
    return require_named(key_table(), "key", name).values.front();
}

int Case::number(std::string_view name) const {
    return static_cast<int>(parse_integer(key(name)).value_or(0));
}

void Case::set_key(std::string_view name, std::string_view value) {
    const auto& values = require_named(key_table(), "key", name).values;
    if (values.size() > 1 && std::find(values.begin(), values.end(), value) == values.end()) {
        throw unknown_name(fmt::format("value of {}", name), value, values);
    }
    if (value == values.front()) {
        keys.erase(std::string(name));
    } else {
        keys[std::string(name)] = value;
    }
}

std::optional<Shape> Case::output_shape() const {
    std::optional<Shape> shape = operands.front().shape;
    for (size_t i = 1; shape && i < operands.size(); ++i) shape = broadcast(rule(), *shape, operands[i].shape);
    return shape;
}

size_t Case::count(Source source) const {
    return std::count_if(operands.begin(), operands.end(), [&](const Operand& each) { return each.source == source; });
}

bool Case::has_neighbours() const {
    return has("after") || has("chain") ||
           std::any_of(operands.begin(), operands.end(), [](const Operand& each) { return is_neighbour(each.source); });
}

bool Case::has_mixed_types() const {
    for (size_t i = 0; i < operands.size(); ++i) {
        if (operands[i].type != op->operand_type(type(), i)) return true;
    }
    return false;
}

Case make_case(const Op& op, Type type, const std::vector<Shape>& shapes) {
    Case made;
    made.op = &op;
    made.operands.reserve(shapes.size());
    for (const Shape& shape : shapes) {
        made.operands.push_back({Source::input, op.operand_type(type, made.operands.size()), shape});
    }
    return made;
}

Case with_later_shapes(const Case& first) {
    const auto shapes = split(first.key("then"), '_');
    if (shapes.size() != first.operands.size()) throw InputError("then needs one shape an operand, as in then=2x3_1x3");
    Case later = first;
    for (size_t i = 0; i < shapes.size(); ++i) later.operands[i].shape = parse_shape(shapes[i]);
    return later;
}

Case as_run(Case asked, size_t min_rank) {
    if (!asked.has("via")) return asked;
    for (Operand& operand : asked.operands) {
        if (operand.shape.size() < min_rank) operand.shape.resize(min_rank, 1);
    }
    return asked;
}

int64_t total_bytes(const Case& item) {
    const auto bytes_of = [](const Case& shaped) {
        int64_t bytes =
            element_count(shaped.output_shape().value_or(Shape())) * info(shaped.op->output_type(shaped.type())).bytes;
        const size_t with_data = shaped.op->form == Form::stretch ? 1 : shaped.operands.size();
        for (size_t i = 0; i < with_data; ++i) {
            const Operand& operand = shaped.operands[i];
            bytes += element_count(operand.shape) * info(operand.type).bytes;
            if (operand.source != Source::conv && operand.source != Source::matmul) continue;
            const int64_t channels = operand.source == Source::conv ? operand.shape[1] : operand.shape.back();
            bytes +=
                std::min<int64_t>(channels, 1 << 24) * std::min<int64_t>(channels, 1 << 24) * info(operand.type).bytes;
        }
        return bytes;
    };
    return item.has("then") ? std::max(bytes_of(item), bytes_of(with_later_shapes(item))) : bytes_of(item);
}

std::vector<Case> controls_for(const Case& refused) {
    Case on_inputs = make_case(*refused.op, refused.type(), std::vector<Shape>(refused.op->usual_operands(), {2, 3}));
    on_inputs.set_key("via", refused.key("via"));
    if (!refused.output_shape()) {
        // A refusal says something of the shapes only if the engine takes the same case with other shapes.
        Case compatible = refused;
        for (Operand& operand : compatible.operands)
            operand.shape = refused.count(Source::conv) > 0 ? Shape{1, 2, 3, 3} : Shape{2, 3};
        return {flaw_of(compatible).empty() ? compatible : on_inputs};
    }
    Case with_constants = on_inputs;
    for (size_t i = 1; i < with_constants.operands.size(); ++i) with_constants.operands[i].source = Source::constant;
    return {on_inputs, with_constants};
}

}  // namespace bcast
