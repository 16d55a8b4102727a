#include "semantics/case.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "semantics/neighbours/consumers.hpp"
#include "semantics/ops/structure.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace bcast {
namespace {

std::vector<std::string> counts_up_to(int last) {
    std::vector<std::string> counts;
    for (int count = 1; count <= last; ++count) counts.push_back(std::to_string(count));
    return counts;
}

std::vector<std::string> consumer_names() {
    std::vector<std::string> names = names_in(consumer_table());
    names.insert(names.begin(), "nothing");
    return names;
}

/// The square weights of a Conv or MatMul that gives this shape.
int64_t weight_count(const Shape& shape, bool of_conv) {
    const int64_t channels = std::min<int64_t>(extent_from_end(shape, of_conv ? shape.size() - 2 : 0), 1 << 24);
    return channels * channels;
}

int64_t weights_before(const Operand& operand, Source weighted) {
    if (!operand.is_from(weighted)) return 0;
    int64_t count = 0;
    std::optional<Shape> shape = operand.shape;
    const Origin chain = operand.origin();
    for (auto source = chain.rbegin(); shape && source != chain.rend() && is_neighbour(*source); ++source) {
        const Neighbour& node = *info(*source).node;
        if (shape->size() < node.min_rank) break;
        if (*source == weighted) count += weight_count(*shape, weighted == Source::conv);
        if (node.input_shape != nullptr) shape = node.input_shape(*shape);
    }
    return count;
}

}  // namespace

bool is_graph_key(std::string_view name) {
    constexpr std::array<std::string_view, 10> keys{"after", "axes",  "beyond", "chain",   "constants",
                                                    "fill",  "quant", "runs",   "special", "then"};
    return std::ranges::contains(keys, name);
}

const std::vector<KeyInfo>& key_table() {
    static const std::vector<KeyInfo> keys{
        {"after", consumer_names()},
        {"axes", counts_up_to(8)},
        {"beyond", {"0", "24", "32", "53"}},
        {"chain", counts_up_to(max_operands)},
        {"constants", {"distinct", "zeros", "ones", "twos"}},
        {"declared", {"fixed", "symbolic", "partly"}},
        {"feed", {"natural", "row"}},
        {"fill", counts_up_to(99)},
        {"inplace", {"off", "on"}},
        {"offset", {"neither", "a", "b"}},
        {"opt", {"on", "off"}},
        {"overlap", {"off", "on"}},
        {"permute", {"neither", "a", "b"}},
        {"quant", {"pairs", "qlinear"}},
        {"rule", {"onnx", "tile", "group"}},
        {"runs", counts_up_to(9)},
        {"special", {"off", "nan", "inf", "zero"}},
        {"then", {"nothing"}},
        {"threads", counts_up_to(256)},
        {"via", {"onnx", "layer"}},
    };
    return keys;
}

Origin Operand::origin() const {
    Origin all = earlier;
    all.push_back(source);
    return all;
}

void Operand::set_origin(const Origin& origin) {
    source = origin.back();
    earlier.assign(origin.begin(), origin.end() - 1);
}

bool Operand::is_from(Source other) const {
    return source == other || std::ranges::contains(earlier, other);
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
    if (values.size() > 1 && !std::ranges::contains(values, value)) {
        throw unknown_name(fmt::format("value of {}", name), value, values);
    }
    if (value == values.front()) {
        keys.erase(std::string(name));
    } else {
        keys[std::string(name)] = value;
    }
}

std::optional<Shape> Case::output_shape() const {
    if (!op->is_elementwise()) return op->structure().output_shape(*this);
    std::optional<Shape> shape = operands.front().shape;
    for (size_t i = 1; shape && i < operands.size(); ++i) shape = broadcast(rule(), *shape, operands[i].shape);
    return shape;
}

char Case::rule_code() const {
    if (op->is_elementwise()) return static_cast<char>('0' + static_cast<int>(rule()));
    return static_cast<char>((has("rule") ? 'a' : 'A') + (op_table().size() - position_of(*op)));
}

std::vector<Shape> Case::shapes() const {
    std::vector<Shape> all;
    all.reserve(operands.size());
    for (const Operand& operand : operands) all.push_back(operand.shape);
    return all;
}

size_t Case::count(Source source) const {
    return std::ranges::count_if(operands, [&](const Operand& each) { return each.source == source; });
}

bool Case::has_neighbours() const {
    return has("after") || has("chain") || is_quantised(type()) ||
           std::ranges::any_of(operands, [](const Operand& each) { return is_neighbour(each.source); });
}

bool Case::has_mixed_types() const {
    for (size_t i = 0; i < operands.size(); ++i) {
        if (operands[i].type != op->operand_type(type(), i)) return true;
    }
    return false;
}

Source usual_source(const Op& op, size_t position) {
    return op.has_parameter && position > 0 ? Source::constant : Source::input;
}

std::vector<Shape> fitted(const Op& op, std::vector<Shape> pattern, uint64_t seed) {
    return op.is_elementwise() ? pattern : op.structure().fit(std::move(pattern), seed);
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
        const Shape output = shaped.output_shape().value_or(Shape());
        const std::string_view after = shaped.has("after") ? shaped.key("after") : "";
        int64_t bytes =
            element_count(output) + (after == "conv" || after == "matmul" ? weight_count(output, after == "conv") : 0);
        bytes *= info(shaped.op->output_type(shaped.type())).bytes;
        const size_t with_data = shaped.op->form == Form::stretch ? 1 : shaped.operands.size();
        for (size_t i = 0; i < with_data; ++i) {
            const Operand& operand = shaped.operands[i];
            int64_t count = element_count(operand.shape);
            for (const Source weighted : {Source::conv, Source::matmul}) count += weights_before(operand, weighted);
            bytes += count * info(carrier_of(operand.type)).bytes;
        }
        return bytes;
    };
    return item.has("then") ? std::max(bytes_of(item), bytes_of(with_later_shapes(item))) : bytes_of(item);
}

}  // namespace bcast
