#include "reports/backend_ops_csv.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "store/backend_ops_import.hpp"
#include "support/text.hpp"

namespace bcast {
namespace {

constexpr size_t ggml_rank = 4;

std::optional<std::string> parameters_of(const Case& item) {
    const auto known = [](const auto& key) {
        return key.first == "rule" || key.first == "chain" || key.first == "overlap";
    };
    if (item.count(Source::input) != 2 || !std::ranges::all_of(item.keys, known)) return std::nullopt;
    const Operand& a = item.operands[0];
    const Operand& b = item.operands[1];
    if (a.shape.size() > ggml_rank || element_count(a.shape) == 0 || item.output_shape() != a.shape)
        return std::nullopt;
    Shape extents;
    Shape repeats;
    for (size_t depth = 0; depth < ggml_rank; ++depth) {
        extents.push_back(extent_from_end(b.shape, depth));
        repeats.push_back(extent_from_end(a.shape, depth) / extents.back());
    }
    // The tool's operands are two thirds of the tensor that they overlap in.
    if (item.has("overlap") && extents.back() % 2 != 0) return std::nullopt;
    if (item.has("overlap")) extents.back() += extents.back() / 2;
    return fmt::format("type={},ne=[{}],nr=[{}],nf={},perm1=0,src_overlap={:d}{}", a.type_name(),
                       fmt::join(extents, ","), fmt::join(repeats, ","), item.key("chain"), item.has("overlap"),
                       a.type_name() == b.type_name() ? "" : fmt::format(",type_b={}", b.type_name()));
}

}  // namespace

uint64_t write_backend_ops(const Path& file, const TargetName& target, const ResultTable& results) {
    const std::string backend = csv_field(target.text());
    std::map<std::pair<std::string_view, std::string>, bool> rows;  // Shapes of different ranks look alike to ggml.
    for (Row row = 0; row < results.size(); ++row) {
        const Status status = results.status(row);
        const std::string_view op = results.cases().op(row).name;
        if (!is_backend_op(op) || is_left_out(status) || status == Status::claimed) continue;
        if (auto parameters = parameters_of(results.cases().case_at(row)))
            rows.try_emplace({op, std::move(*parameters)}, true).first->second &= status == Status::pass;
    }
    if (rows.empty()) return 0;
    AtomicFile out(file);
    out.write(R"("backend_name","op_name","op_params","test_mode","supported","error_message","backend_reg_name")"
              "\n");
    for (const auto& [key, passed] : rows) {
        out.write(fmt::format(R"({0},"{1}",{2},"support","{3:d}","{4}",{0})"
                              "\n",
                              backend, upper(key.first), csv_field(key.second), passed, passed ? "yes" : "no"));
    }
    out.commit();
    return rows.size();
}

}  // namespace bcast
