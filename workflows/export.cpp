#include "workflows/export.hpp"

#include <fmt/core.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "runners/engine.hpp"
#include "runners/protocol/onnx_writer.hpp"
#include "runners/supervisor/supervisor.hpp"
#include "semantics/well_formed.hpp"
#include "support/error.hpp"
#include "support/hash.hpp"
#include "support/text.hpp"

namespace bcast {
namespace {

constexpr size_t longest_name = 160;

/// ONNX's runner makes a Python function of each name.
std::string folder_name(const std::string& id) {
    std::string name = replace_all(replace_all(id, "/", "__"), "-", "_then_");
    std::replace_if(name.begin(), name.end(), [](char letter) { return std::isalnum(letter) == 0; }, '_');
    return "test_" +
           (name.size() <= longest_name ? name : fmt::format("{:.{}}_{:016x}", name, longest_name, hash_text(id)));
}

std::string why_left_out(const Case& item) {
    if (!item.output_shape() || (item.has("then") && !with_later_shapes(item).output_shape()))
        return "incompatible shapes, which have no output";
    for (const auto& [key, value] : item.keys) {
        if (!is_graph_key(key) && key != "declared") return "a setting of the engine, which no model holds";
    }
    try {
        require_onnx_types(item);
        require_memory_for(item, {});
    } catch (const NotApplicable&) {
        return "types that ONNX does not mix";
    } catch (const Unavailable&) {
        return "more data than fits in memory";
    }
    return why_undefined(item).empty() ? "" : "a result that ONNX does not define";
}

void write_model(const Path& folder, const std::string& id, const std::vector<Trial>& trials) {
    write_onnx_data(folder, trials);
    write_file(folder / "model.onnx", onnx_model({&trials.front(), 1}));
    const Tolerance& tolerance = trials.front().tolerance;
    const nlohmann::json data{{"case", id},
                              {"rtol", std::ldexp(tolerance.ulps, 1 - info(tolerance.type).digits)},
                              {"atol", static_cast<double>(tolerance.around(0))}};
    write_file(folder / "data.json", data.dump() + "\n");
}

/// Trials share a model for as long as their constants are the same.
size_t write_case(const Path& folder, const Case& item, const std::string& id) {
    const TrialSeries series(item, id);
    std::vector<std::vector<Trial>> models;
    for (int index = 0; index < series.size(); ++index) {
        Trial trial = series[index];
        if (models.empty() || !have_same_constants(models.back().back().graph, trial.graph)) models.emplace_back();
        models.back().push_back(std::move(trial));
    }
    for (size_t i = 0; i < models.size(); ++i)
        write_model(folder / (folder_name(id) + (i == 0 ? "" : fmt::format("__part{}", i + 1))), id, models[i]);
    return models.size();
}

}  // namespace

void write_onnx_data(const Path& folder, const std::vector<Trial>& trials) {
    for (size_t run = 0; run < trials.size(); ++run) {
        const Path set = folder / fmt::format("test_data_set_{}", run);
        make_folder(set);
        size_t position = 0;
        for (const auto& [name, tensor] : trials[run].graph.inputs)
            write_file(set / fmt::format("input_{}.pb", position++), onnx_tensor(name, tensor));
        if (trials[run].expected)
            write_file(set / "output_0.pb", onnx_tensor(output_name, reference(*trials[run].expected)));
    }
}

std::string export_cases(const Selection& selection, const Path& folder) {
    std::error_code absent;
    if (exists(folder) && !is_empty(folder, absent))
        throw InputError(fmt::format("{} is not empty; remove it or choose another --out", folder.string()));
    std::map<std::string, uint64_t> left_out;
    HashSet seen;
    uint64_t cases = 0;
    uint64_t models = 0;
    for (CaseStream stream(selection); const auto selected = stream.next();) {
        if (!seen.insert(hash_text(selected->id))) continue;
        if (const std::string why = why_left_out(selected->item); !why.empty()) {
            ++left_out[why];
        } else {
            models += write_case(folder, selected->item, selected->id);
            ++cases;
        }
    }
    std::string remarks;
    for (const auto& [why, count] : left_out)
        remarks += fmt::format("Left out {} with {}.\n", counted(count, "case"), why);
    if (cases == 0) throw InputError(left_out.empty() ? "no case selected" : "nothing to export. " + remarks);
    return fmt::format("Wrote {} as {} in {}\n{}", counted(cases, "case"), counted(models, "model"), folder.string(),
                       remarks);
}

}  // namespace bcast
