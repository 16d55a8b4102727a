#include "generators/model/model_inputs.hpp"

#include <fmt/core.h>

#include <cmath>

#include "generators/model/npy_file.hpp"
#include "support/dice.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace bcast {
namespace {

// The larger guesses: a small batch, and a size that five halvings of an image leave whole.
constexpr int64_t larger_batch = 2;
constexpr int64_t larger_extent = 64;

void settle_extents(const onnx::ValueInfoProto& input, const Shape& shape, const Path& file, Extents& extents) {
    const onnx::TypeProto::Tensor& declared = input.type().tensor_type();
    std::vector<std::string> wanted;
    bool fits = declared.shape().dim_size() == std::ssize(shape);
    for (int axis = 0; axis < declared.shape().dim_size(); ++axis) {
        const std::string symbol = symbol_of(input, axis);
        if (fits && !symbol.empty()) extents.emplace(symbol, shape[axis]);
        const int64_t extent = symbol.empty()             ? declared.shape().dim(axis).dim_value()
                               : extents.contains(symbol) ? extents[symbol]
                                                          : -1;
        wanted.push_back(symbol.empty() ? std::to_string(extent)
                         : extent < 0   ? symbol
                                        : fmt::format("{}={}", symbol, extent));
        fits = fits && extent == shape[axis];
    }
    if (!fits && declared.has_shape())
        throw InputError(fmt::format("{} has shape {}, and the input {} has [{}]", file.string(), to_text(shape),
                                     one_line(input.name(), 80), one_line(join(wanted, ","), 200)));
}

/// NumPy makes f64 and i64 unless it is told otherwise.
Tensor as_declared(const onnx::ValueInfoProto& input, const Tensor& given, const Path& file) {
    const TypeInfo* type = find_onnx_type(input.type().tensor_type().elem_type());
    if (type == nullptr)
        throw InputError(fmt::format("the input {} is of a type that bcast lacks", one_line(input.name(), 80)));
    Tensor tensor = given.converted(type->type);
    for (int64_t i = 0; !is_float(type->type) && given.type != type->type && i < given.size(); ++i) {
        if (tensor.at(i) != given.at(i))
            throw InputError(fmt::format("{} holds {}, which the input {} of {} cannot", file.string(),
                                         static_cast<double>(given.at(i)), one_line(input.name(), 80), type->name));
    }
    return tensor;
}

/// Extents that are too small for a model leave later tensors with no shape, or empty.
size_t tensors_with_shapes(const ModelGraph& graph) {
    size_t count = 0;
    for (const onnx::NodeProto& node : graph.model.graph().node()) {
        for (const std::string& output : node.output())
            count += element_count(graph.known(output).shape.value_or(Shape{0})) > 0 ? 1 : 0;
    }
    return count;
}

}  // namespace

Values read_inputs(const onnx::GraphProto& graph, const std::map<std::string, Path>& files, Extents& extents) {
    std::map<std::string, const onnx::ValueInfoProto*> inputs;
    for (const onnx::ValueInfoProto& input : graph.input()) inputs[input.name()] = &input;
    for (const onnx::TensorProto& tensor : graph.initializer()) inputs.erase(tensor.name());
    std::vector<std::string> names;
    names.reserve(inputs.size());
    for (const auto& [name, input] : inputs) names.push_back(name);
    Values values;
    for (const auto& [name, file] : files) {
        if (inputs.empty()) throw InputError("the model has no input");
        if (!inputs.contains(name)) throw unknown_name("input", name, names);
        const Tensor given = read_npy(file);
        settle_extents(*inputs[name], given.shape, file, extents);
        values[name] = as_declared(*inputs[name], given, file);
    }
    return values;
}

Graphs graphs_to_try(const ModelFile& file, const onnx::ModelProto& flat, const Extents& given,
                     std::vector<std::string>& notes) {
    const onnx::GraphProto& graph = flat.graph();
    std::set<std::string> symbols;
    Extents larger;
    for (const onnx::ValueInfoProto& input : graph.input()) {
        for (int axis = 0; axis < input.type().tensor_type().shape().dim_size(); ++axis) {
            const std::string symbol = symbol_of(input, axis);
            if (!symbol.empty() && symbols.insert(symbol).second && !given.contains(symbol))
                larger[symbol] = axis == 0 ? larger_batch : larger_extent;
        }
    }
    for (const auto& [name, extent] : given) {
        if (symbols.empty())
            throw InputError(fmt::format("--dim {}: the model's inputs have no symbolic extent", one_line(name, 80)));
        if (!symbols.contains(name)) throw unknown_name("symbolic extent", name, {symbols.begin(), symbols.end()});
    }
    const auto with_ones_up_to = [&](int64_t most) {
        Extents extents = given;
        for (const auto& [name, extent] : larger) extents[name] = extent <= most ? 1 : extent;
        return std::make_unique<ModelGraph>(file, flat, extents);
    };
    Graphs graphs;
    graphs.push_back(with_ones_up_to(0));
    for (const int64_t most : {larger_extent, larger_batch}) {
        if (larger.empty() || graphs.size() > 1) break;
        auto smaller = with_ones_up_to(most);
        if (smaller->extents != graphs.back()->extents &&
            tensors_with_shapes(*smaller) >= tensors_with_shapes(*graphs.back()))
            graphs.insert(graphs.begin(), std::move(smaller));
    }
    for (const auto& [name, extent] : larger) {
        notes.push_back(fmt::format("The symbolic extent {0} was tried as {1}{2}; set it with --dim {0}=N.", name,
                                    graphs.front()->extents.at(name) == 1 ? "1 and as " : "", extent));
    }
    return graphs;
}

std::optional<Tensor> seeded_value(const ModelGraph& graph, const std::string& tensor) {
    const Known& known = graph.known(tensor);
    const TypeInfo* type = find_onnx_type(known.type);
    if (type == nullptr || !known.shape) return std::nullopt;
    Dice dice(hash_text(tensor));
    const auto unit = [&] { return std::ldexp(static_cast<double>(dice.below(1 << 20)), -20); };
    if (const Quantisation* quantisation = graph.quantisation(tensor);
        quantisation != nullptr && graph.producer(tensor) >= 0) {
        const auto [least, greatest] = graph.limits(tensor);
        const double step = graph.step(tensor);
        return tabulate(find_onnx_type(graph.known(quantisation->scale).type)->type, *known.shape,
                        [&, low = least, high = greatest](int64_t) {
                            return low + std::floor(unit() * (high - low) / step) * step;
                        });
    }
    // Integers are mostly indices, masks or extents, and these values suit all three.
    const bool may_be_extents = known.shape->size() < 2 && element_count(*known.shape) <= 8 && type->bytes > 1;
    const bool may_divide = std::ranges::any_of(graph.sites, [&](const Site& site) {
        const Known& last = graph.known(site.operands.back());
        return (site.op->fill == Fill::quotient || site.op->fill == Fill::remainder) && !last.constant &&
               last.type == known.type;
    });
    return tabulate(type->type, *known.shape, [&](int64_t index) -> double {
        if (is_float(type->type)) return 2 * unit() - 1;
        if (type->type == Type::u8 || type->type == Type::i8) return 1 + std::floor(127 * unit());
        return may_be_extents || may_divide || index == 0 || !dice.one_in(3) ? 1 : 0;
    });
}

}  // namespace bcast
