#include "reports/python_reproducer.hpp"

#include <fmt/format.h>

#include <cmath>

#include "support/text.hpp"

namespace bcast {
namespace {

constexpr int64_t most_in_script = 24;

std::string dtype_of(Type type) {
    if (type == Type::bf16) return "ml_dtypes.bfloat16";
    if (type == Type::boolean) return "np.bool_";
    return fmt::format("np.{}{}", is_float(type) ? "float" : has_sign(type) ? "int" : "uint", 8 * info(type).bytes);
}

std::string python_literal(const Tensor& tensor, int64_t index) {
    const Number value = tensor.at(index);
    if (!is_float(tensor.type)) return fmt::format("{:.0f}", value);
    if (!std::isfinite(value)) return std::isnan(value) ? "np.nan" : value < 0 ? "-np.inf" : "np.inf";
    if (value == 0) return std::signbit(value) ? "-0.0" : "0";
    return tensor.type == Type::f32 ? fmt::format("{}", static_cast<float>(value))
                                    : fmt::format("{}", static_cast<double>(value));
}

std::string array_of(const std::string& name, const Tensor& tensor, Reproducer& result) {
    const std::string shaped = fmt::format("{}).reshape([{}])", dtype_of(tensor.type), fmt::join(tensor.shape, ", "));
    if (tensor.size() > most_in_script) {
        const std::string file = fmt::format("data/{}_{}.bin", name, result.files.size());
        result.files[file] = tensor;
        return fmt::format("np.fromfile(HERE / \"{}\", {}", file, shaped);
    }
    std::vector<std::string> values;
    for (int64_t i = 0; i < tensor.size(); ++i) values.push_back(python_literal(tensor, i));
    return fmt::format("np.array([{}], {}", join(values, ", "), shaped);
}

std::string loading(const Target& target) {
    if (!target.is_optimiser) return fmt::format("    run = adapter[\"load\"](model, \"{}\")\n", target.name.device);
    return R"(    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(adapter["transform"](model), options, ["CPUExecutionProvider"])
    run = lambda inputs: session.run(None, {each.name: inputs[each.name] for each in session.get_inputs()})
)";
}

std::string checks(const Staging& staging, const Target& target, Reproducer& result) {
    const Trial& trial = staging.trials.back();
    const Status status = staging.outcome.status;
    const auto fail_if = [&](const std::string& test, Status shows, const std::string& message) {
        return fmt::format("if {}:\n    end({}, f\"{}\")\n", test, shows == status ? 1 : 125, message);
    };
    if (!trial.expected) return "end(1, \"incompatible shapes were accepted\")\n";
    if (is_right(status))
        return fail_if(fmt::format("getattr(run, \"device\", None) != \"{}\"", target.name.device), status,
                       "it ran on {getattr(run, 'device', None)}");
    if (!is_silently_wrong(status)) return "";
    std::string text = "right = " + array_of("right", reference(*trial.expected), result) + "\n";
    if (status == Status::wrong_type)
        return text + fail_if("got.dtype != right.dtype", status,
                              "wrong type: it is {got.dtype}, and should be {right.dtype}");
    if (staging.limits.at_least_2d && trial.expected->shape.size() < 2)
        text += "got = got.reshape(right.shape) if got.shape in [(right.size, 1), (1, right.size)] else got\n";
    text += fail_if("got.shape != right.shape", Status::wrong_shape,
                    "wrong shape: it is {got.shape}, and should be {right.shape}");
    if (status == Status::wrong_shape) return text;
    // Its own tolerance, and half a unit more for a result that comes back in a wider type.
    const Tolerance& tolerance = trial.tolerance;
    const double share = 1.05 * std::ldexp(tolerance.ulps + 0.5, 1 - info(tolerance.type).digits);
    const std::string test =
        is_float(trial.expected->type)
            ? fmt::format("not np.allclose(got.astype(float), right.astype(float), {:.2g}, {:.2g}, equal_nan=True)",
                          share, share * tolerance.floor)
            : "got.tolist() != right.tolist()";
    return text + fail_if(test, status, "wrong value: it is\\n{got}\\nand should be\\n{right}");
}

}  // namespace

Reproducer python_reproducer_for(const Staging& staging, const Target& target, std::string_view title) {
    Reproducer result;
    const std::vector<Trial>& trials = staging.trials;
    const Status status = staging.outcome.status;
    // Only a model that is run again can depend on its earlier run.
    const bool needs_all = !is_silently_wrong(status) || staging.item().has("then") || staging.item().has("runs");
    std::string runs;
    for (size_t i = needs_all ? 0 : trials.size() - 1; i < trials.size(); ++i) {
        runs += "    got = np.asarray(run({\n";
        for (const auto& [name, tensor] : trials[i].graph.inputs)
            runs += fmt::format("        \"{}\": {},\n", name, array_of(name, tensor, result));
        runs += "    })[0])\n";
    }
    const std::string judging = checks(staging, target, result);
    const bool gives_no_output = is_refusal(status) || status == Status::crash;
    result.program = fmt::format(
        R"(# {}.
# Exits with 0 if that is so no longer, 1 if it is, and 125 if something else goes wrong.
import sys
import types
from pathlib import Path

{}import numpy as np
{}

def end(status, message):
    print(message)
    sys.exit(status)


HERE = Path(__file__).resolve().parent
file = Path(sys.argv[1] if len(sys.argv) > 1 else HERE / "adapter.py")
sys.path.append(str(file.parent))
sys.argv[1:] = [{}]
model = (HERE / "model.onnx").read_bytes()
sys.modules["adapter"] = types.ModuleType("adapter")
adapter = vars(sys.modules["adapter"])
adapter["__file__"] = str(file)
try:
    exec(compile(file.read_bytes(), file, "exec"), adapter)
except Exception as error:
    end(125, f"the adapter does not load: {{error}}")
try:
{}{}except (ImportError, FileNotFoundError) as error:
    end(125, f"something is missing: {{error}}")
except Exception as error:
    end({}, f"refused: {{error}}")
{}end(0, "right")
)",
        one_line(title, 300), (runs + judging).find("ml_dtypes") != std::string::npos ? "import ml_dtypes\n" : "",
        target.is_optimiser ? "import onnxruntime\n" : "",
        target.adapter->argument.empty() ? "" : '"' + target.adapter->argument + '"', loading(target), runs,
        !trials.back().expected ? 0
        : gives_no_output       ? 1
                                : 125,
        judging);
    return result;
}

}  // namespace bcast
