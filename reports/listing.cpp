#include "reports/listing.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "reports/markdown.hpp"
#include "semantics/case_id.hpp"
#include "store/listing_import.hpp"
#include "support/text.hpp"

namespace bcast {
namespace {

std::string line_of(const Case& item, Status status) {
    std::string line;
    for (const Operand& operand : item.operands) {
        line += line.empty() ? "[ " : " op [ ";
        for (const int64_t extent : operand.shape) line.append(fmt::format_int(extent).c_str()) += ' ';
        line += ']';
    }
    return line.append(reason_mark).append(info(status).words) += '\n';
}

struct ListedCase {
    uint32_t pattern;
    uint8_t rank;
    bool ranks_differ;
    Row row;

    auto operator<=>(const ListedCase&) const = default;
};

std::string target_heading(const RunRecord& record) {
    const auto backend = parse_integer(entry_in(record.description, "backend id"));
    const auto target = parse_integer(entry_in(record.description, "target id"));
    const std::string device = upper(record.target.device);
    return backend && target ? fmt::format("BackendID: {}, TargetID: {} ({})", *backend, *target, device)
                             : "Device: " + device;
}

}  // namespace

void write_listing(const Path& file, const RunRecord& record, const ResultTable& results) {
    const CaseTable& cases = results.cases();
    Interner patterns;
    HashSet listed;
    std::vector<ListedCase> entries;
    for (Row row = 0; row < results.size(); ++row) {
        if (results.status(row) >= Status::unsupported) continue;
        const std::string id = cases.id(row);
        if (record.suites.size() > 1 && !listed.insert(std::hash<std::string>()(id))) continue;
        Case item = parse_recorded_case(id);
        const auto [lowest, highest] = std::minmax_element(
            item.operands.begin(), item.operands.end(),
            [](const Operand& left, const Operand& right) { return left.shape.size() < right.shape.size(); });
        const auto rank = static_cast<uint8_t>(highest->shape.size());
        const bool differ = lowest->shape.size() != rank;
        entries.push_back({patterns.number_of(pattern_of(std::move(item))), rank, differ, row});
    }
    std::ranges::sort(entries);

    AtomicFile out(file);
    out.write(fmt::format("# Nary Elementwise Broadcast Failure Cases\n\n{} of {} failed on {}.",
                          grouped(entries.size()), counted(results.size(), "case"), code(record.target.text())));
    if (results.checked() < results.size())
        out.write(fmt::format(" Not listed and not checked: {}.", counted(results.size() - results.checked(), "case")));
    out.write(fmt::format(" \"Same Shape\" means equal ranks. See the [report](report.md).\n\n## {}\n",
                          target_heading(record)));
    const ListedCase* last = nullptr;
    for (const ListedCase& entry : entries) {
        const bool new_pattern = last == nullptr || last->pattern != entry.pattern;
        const bool new_rank = new_pattern || last->rank != entry.rank;
        const bool new_block = new_rank || last->ranks_differ != entry.ranks_differ;
        if (new_block && last != nullptr) out.write("```\n");
        if (new_pattern) out.write(fmt::format("\n{}{}\n", pattern_mark, code(patterns[entry.pattern])));
        if (new_rank) out.write(fmt::format("\n### Dimension: {}\n", entry.rank));
        if (new_block) out.write(fmt::format("\n- **{} Shape**\n\n```\n", entry.ranks_differ ? "Different" : "Same"));
        out.write(line_of(parse_recorded_case(cases.id(entry.row)), results.status(entry.row)));
        last = &entry;
    }
    if (last != nullptr) out.write("```\n");
    out.commit();
}

}  // namespace bcast
