#include "reports/reproducer.hpp"

#include <fmt/format.h>

#include <cmath>

#include "support/error.hpp"
#include "support/text.hpp"

namespace bcast {
namespace {

using Blanks = ProgramTemplate::Blanks;

constexpr int64_t most_inline = 24;

std::string element_type(Type type) {
    if (type == Type::f32 || type == Type::f64) return type == Type::f32 ? "float" : "double";
    return fmt::format("{}int{}_t", info(type).kind == TypeKind::signed_integer ? "" : "u", 8 * info(type).bytes);
}

/// 16-bit floats are given as their bits.
std::string literal(const Tensor& tensor, int64_t index) {
    const Number value = tensor.at(index);
    if (!std::isfinite(value)) return std::isnan(value) ? "NAN" : value < 0 ? "-INFINITY" : "INFINITY";
    if (value == 0 && std::signbit(value) && info(tensor.type).bytes > 2) return "-0.0";
    if (tensor.type == Type::f32) return fmt::format("{}", static_cast<float>(tensor.at(index)));
    if (tensor.type == Type::f64) return fmt::format("{}", static_cast<double>(tensor.at(index)));
    if (is_float(tensor.type))
        return fmt::format("{:#06x}", reinterpret_cast<const uint16_t*>(tensor.data.get())[index]);
    return fmt::format("{:.0f}{}", tensor.at(index), tensor.type == Type::u64 ? "U" : "");
}

std::string_view check_for(Status status) {
    return status == Status::wrong_value   ? "values"
           : status == Status::wrong_shape ? "shape"
           : status == Status::wrong_type  ? "type"
           : is_right(status)              ? "place"
                                           : "nothing";
}

std::string indented(std::string_view lines, size_t depth) {
    std::string text;
    for (const std::string_view line : split(lines, '\n'))
        text += line.empty() ? "" : fmt::format("{:{}}{}\n", "", 4 * depth, line);
    return text;
}

Blanks with(Blanks blanks, const Blanks& more) {
    for (const auto& [name, value] : more) blanks[name] = value;
    return blanks;
}

Blanks extents_of(const Shape& shape) {
    Blanks blanks{{"SHAPE", fmt::format("{}", fmt::join(shape, ", "))},
                  {"RANK", std::to_string(shape.size())},
                  {"rank", std::to_string(shape.size())}};
    for (size_t depth = 0; depth < 4; ++depth)
        blanks[fmt::format("E{}", depth)] = std::to_string(extent_from_end(shape, depth));
    return blanks;
}

class Writer {
public:
    Writer(const Staging& staging, const TargetName& target, const ProgramTemplate& engine)
        : staging_(staging), item_(staging.item()), engine_(engine) {
        const Graph& graph = staging.trials.back().graph;
        std::vector<std::string> names;
        for (const NamedTensor& input : graph.inputs) names.push_back('"' + input.name + '"');
        std::vector<ptrdiff_t> operands;
        for (const std::string& name : find_named(graph.nodes, subject_name)->inputs) {
            if (const NamedTensor* input = find_named(graph.inputs, name))
                operands.push_back(input - graph.inputs.data());
        }
        const Type output = graph.output_type;
        blanks_ = {{"device", target.device},
                   {"DEVICE", engine.name_for(target.device)},
                   {"major", target.release.empty() ? "" : std::to_string(target.release[0])},
                   {"OP", engine.name_for(item_.op->name)},
                   {"INPUT_NAMES", join(names, ", ")},
                   {"OPERAND_INPUTS", fmt::format("{}", fmt::join(operands, ", "))},
                   {"LAST", graph.nodes.back().name},
                   {"OUTPUT_TYPE", engine.name_for(info(output).name)},
                   {"OUTPUT_ELEMENT", element_type(output)},
                   {"OUTPUT_RANK", std::to_string(graph.output_rank)},
                   {"DECODE", is_float(output) && info(output).bytes == 2 ? "decoded" : ""},
                   {"check", std::string(check_for(staging.outcome.status))}};
        for (const KeyInfo& key : key_table()) blanks_[std::string(key.name)] = item_.key(key.name);
    }

    Reproducer write(std::string_view title) {
        const std::vector<Trial>& trials = staging_.trials;
        const bool says_which = is_silently_wrong(staging_.outcome.status);
        // Other rounds only have other values. Only a net that is run again can depend on its earlier run.
        const size_t count = (item_.has("then") || item_.has("runs")) && trials.size() > 1 ? 2 : 1;
        const size_t first = says_which ? trials.size() - count : 0;
        std::string body = indented(engine_.filled("open", blanks_), 1);
        for (size_t i = first; i < first + count; ++i) {
            const std::string run = one_run(trials[i], i + 1 == first + count);
            body += count == 1 ? indented(run, 1) : "    {\n" + indented(run, 2) + "    }\n";
        }
        const Status status = staging_.outcome.status;
        const bool must_refuse = !trials.back().expected;
        result_.program = fmt::format(
            "// {}.\n// Exits with 0 if that is so no longer, 1 if it is, and 125 if something else goes "
            "wrong.\n#include <cmath>\n#include <cstdint>\n#include <cstdio>\n#include <stdexcept>\n#include "
            "<vector>\n{}{}\n"
            "int main() try {{\n{}    return std::puts({}), {};\n}} catch (const std::exception& error) {{\n    return "
            "std::printf(\"refused: %s\\n\", error.what()), {};\n}}\n",
            one_line(replace_all(std::string(title), "\\", "/"), 300), engine_.filled("includes", blanks_),
            helpers(body), body, must_refuse ? "\"incompatible shapes were accepted\"" : "\"right\"",
            must_refuse ? 1 : 0,
            must_refuse                                     ? 0
            : is_refusal(status) || status == Status::crash ? 1
                                                            : 125);
        return std::move(result_);
    }

private:
    std::string helpers(const std::string& body) const {
        std::string text;
        if (!result_.files.empty()) {
            text +=
                "\ntemplate <class T> std::vector<T> load(const char* path, size_t count) {\n    std::vector<T> "
                "values(count);\n    FILE* file = std::fopen(path, \"rb\");\n"
                "    if (file == nullptr || std::fread(values.data(), sizeof(T), count, file) != count) "
                "std::perror(path), std::exit(125);\n    return values;\n}\n";
        }
        const bool is_f16 = staging_.trials.back().graph.output_type == Type::f16;
        if (body.contains("decoded("))
            text += fmt::format(
                "\ndouble decoded(uint16_t bits) {{ return std::ldexp((bits >> 15 ? -1 : 1) * ({0} + bits % {0}), bits "
                "% 0x8000 / {0} - {1}); }}\n",
                is_f16 ? 1024 : 128, is_f16 ? 25 : 134);
        return text;
    }

    std::string declaration(const std::string& name, const Tensor& tensor) {
        if (tensor.size() > most_inline) {
            const std::string file = fmt::format("data/{}_{}.bin", name, result_.files.size());
            result_.files[file] = tensor;
            return fmt::format("auto {} = load<{}>(\"{}\", {});\n", name, element_type(tensor.type), file,
                               tensor.size());
        }
        std::vector<std::string> values;
        for (int64_t i = 0; i < tensor.size(); ++i) values.push_back(literal(tensor, i));
        return fmt::format("std::vector<{}> {}{{{}}};\n", element_type(tensor.type), name, join(values, ", "));
    }

    Blanks blanks_of(const std::string& name, const Tensor& tensor) const {
        const bool permuted = item_.key("permute") == name;
        const bool offset = item_.key("offset") == name;
        const char* layout = item_.has("overlap") && name.size() == 1 ? "overlap"
                             : permuted                               ? (offset ? "both" : "permuted")
                             : offset                                 ? "offset"
                                                                      : "plain";
        return with(with(blanks_, extents_of(tensor.shape)),
                    {{"NAME", name},
                     {"name", name},
                     {"TYPE", engine_.name_for(info(tensor.type).name)},
                     {"ELEMENT", element_type(tensor.type)},
                     {"BYTES", std::to_string(tensor.bytes().size())},
                     {"layout", layout},
                     {"role", item_.op->form == Form::stretch && name == "b" ? "shape" : "data"}});
    }

    /// An engine that reads no ONNX has a section for nodes, and is given constants as it is inputs.
    std::string one_run(const Trial& trial, bool is_judged) {
        const Shape shape = trial.expected ? trial.expected->shape : Shape();
        Blanks blanks = with(blanks_, {{"empty", element_count(shape) == 0 ? "yes" : "no"},
                                       {"OUTPUT_SIZE", std::to_string(element_count(shape))}});
        if (!is_judged) blanks["check"] = "nothing";
        std::vector<NamedTensor> leaves = trial.graph.inputs;
        if (engine_.has("node"))
            leaves.insert(leaves.end(), trial.graph.constants.begin(), trial.graph.constants.end());
        std::string graph;
        std::string feeding;
        for (const auto& [name, tensor] : leaves) {
            const Tensor fed = staging_.as_fed(tensor);
            graph += engine_.filled("leaf", blanks_of(name, fed));
            const std::string lines = engine_.filled(engine_.has("node") ? "data" : "input", blanks_of(name, fed));
            if (!lines.empty()) feeding += declaration(name, fed) + lines;
        }
        for (const Node& node : trial.graph.nodes) {
            graph += engine_.filled("node", with(with(blanks, extents_of(shape)), {{"NAME", node.name},
                                                                                   {"node", std::string(node.op)},
                                                                                   {"NODE", engine_.name_for(node.op)},
                                                                                   {"FIRST", node.inputs.front()},
                                                                                   {"SECOND", node.inputs.back()}}));
        }
        return graph + engine_.filled("ready", blanks) + feeding + engine_.filled("run", blanks) +
               (is_judged && trial.expected ? checks(trial) : "");
    }

    std::string checks(const Trial& trial) {
        const std::string_view check = check_for(staging_.outcome.status);
        const Computation& expected = *trial.expected;
        if (check == "type")
            return fmt::format("if (!type_is_right) return std::puts(\"wrong type: it should be {}\"), 1;\n",
                               info(expected.type).name);
        if (check != "shape" && check != "values") return {};
        std::string test = fmt::format("shape != std::vector<int64_t>{{{}}}", fmt::join(expected.shape, ", "));
        if (staging_.limits.at_least_2d && expected.shape.size() < 2)
            test = fmt::format("shape != std::vector<int64_t>{{{0}, 1}} && shape != std::vector<int64_t>{{1, {0}}}",
                               element_count(expected.shape));
        std::string text = fmt::format("if ({}) return std::puts(\"wrong shape: it should be [{}]\"), {};\n", test,
                                       fmt::join(expected.shape, ","), check == "shape" ? 1 : 125);
        if (check == "shape") return text;
        const Tensor right = reference(expected);
        // Its own tolerance, and half a unit more for a result that comes back in a wider type.
        const Tolerance& tolerance = trial.tolerance;
        const double share =
            is_float(expected.type) ? std::ldexp(tolerance.ulps + 0.5, 1 - info(tolerance.type).digits) : 0;
        const std::string scale =
            tolerance.floor > 0 ? fmt::format("std::fmax(std::fabs(want), {})", tolerance.floor) : "std::fabs(want)";
        std::string is_wrong =
            share > 0 ? fmt::format("!(std::fabs(got - want) <= {:.2g} * {})", share * 1.05, scale) : "got != want";
        if (item_.has("special"))
            is_wrong = "std::isnan(want) ? !std::isnan(got) : std::isinf(want) ? got != want : " + is_wrong;
        return text +
               declaration("right",
                           is_float(right.type) && info(right.type).bytes == 2 ? right.converted(Type::f32) : right) +
               fmt::format(
                   "for (size_t i = 0; i < right.size(); ++i) {{\n    const long double got = value_at(i), want = "
                   "right[i];\n    if ({}) "
                   "return std::printf(\"wrong value: element %zu is %.{}Lg, and should be %.{}Lg\\n\", i, got, want), "
                   "1;\n}}\n",
                   is_wrong, info(right.type).bytes > 4 ? 19 : 9, info(right.type).bytes > 4 ? 19 : 9);
    }

    const Staging& staging_;
    const Case& item_;
    const ProgramTemplate& engine_;
    Blanks blanks_;
    Reproducer result_;
};

}  // namespace

Reproducer reproducer_for(const Staging& staging, const TargetName& target, const ProgramTemplate& engine,
                          std::string_view title) {
    return Writer(staging, target, engine).write(title);
}

}  // namespace bcast
