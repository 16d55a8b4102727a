#include "reports/page.hpp"

#include <nlohmann/json.hpp>

#include "reports/rerun.hpp"
#include "semantics/case_id.hpp"
#include "support/text.hpp"

namespace bcast {
namespace {

using Json = nlohmann::json;

constexpr size_t highest_mapped_rank = 5;
constexpr size_t fewest_mapped_cases = 16;

/// The cases that differ only in their shapes.
struct Map {
    std::vector<uint32_t> shapes;
    std::vector<Status> statuses;
};

/// Targets and ops run the same shapes and often agree, so each list is stored once and referred to by number.
struct Pools {
    Interner shapes;
    Interner layouts;   ///< Numbers of shapes, each as the difference from the one before.
    Interner statuses;  ///< Runs of a status's letter and its length.
};

Json list_of(const Interner& pool) {
    Json list = Json::array();
    for (size_t i = 0; i < pool.size(); ++i) list.push_back(pool[i]);
    return list;
}

Json packed(const Map& map, Pools& pools) {
    std::string layout;
    std::string runs;
    for (size_t i = 0, run = 1; i < map.shapes.size(); ++i, ++run) {
        layout += std::to_string(int64_t{map.shapes[i]} - (i == 0 ? 0 : map.shapes[i - 1])) + " ";
        if (i + 1 < map.shapes.size() && map.statuses[i + 1] == map.statuses[i]) continue;
        runs += static_cast<char>('a' + static_cast<int>(map.statuses[i])) + std::to_string(run);
        run = 0;
    }
    return {pools.layouts.number_of(trim(layout)), pools.statuses.number_of(runs)};
}

bool is_mapped(const Case& item) {
    const auto shape = item.output_shape();
    return item.operands.size() >= 2 && shape && element_count(*shape) > 0 && shape->size() <= highest_mapped_rank;
}

Json target_json(const TargetResults& target, Pools& pools) {
    const CaseTable& cases = target.results.cases();
    std::map<std::string_view, std::map<std::string, StatusCounts>> counts;
    std::map<std::string, Map> maps;
    for (Row row = 0; row < cases.size(); ++row) {
        Case item = parse_recorded_case(cases.id(row));
        const Status status = target.results.status(row);
        ++counts[item.op->name][std::string(item.main_operand().type_name())][static_cast<size_t>(status)];
        if (!is_mapped(item)) continue;
        const uint32_t shapes = pools.shapes.number_of(shapes_text(item));
        Map& map = maps[pattern_of(std::move(item))];
        map.shapes.push_back(shapes);
        map.statuses.push_back(status);
    }
    Json json{{"name", target.record.target.text()},
              {"partial", target.record.state == RunState::partial},
              {"runs", target.record.state != RunState::imported},
              {"options", rerun_options(target.record, target.expected_option)},
              {"ops", Json::object()},
              {"maps", Json::object()}};
    const auto defects = defects_by_op(target);
    const auto mark_number = [](const StatusCounts& some) { return &mark_for(some) - mark_table().data(); };
    for (const auto& [op, types] : counts) {
        Json& entry = json["ops"][std::string(op)] = {{"defects", Json::array()}};
        StatusCounts all{};
        for (const auto& [type, some] : types) {
            entry["types"][type] = {{"mark", mark_number(some)}, {"counts", some}};
            for (size_t i = 0; i < all.size(); ++i) all[i] += some[i];
        }
        entry["mark"] = mark_number(all);
        for (const auto& [defect, count, example] : defects[position_of(op_named(op))])
            entry["defects"].push_back({static_cast<int>(defect->status), count, defect->title, cases.id(example)});
    }
    for (const auto& [pattern, map] : maps) {
        if (map.shapes.size() >= fewest_mapped_cases) json["maps"][pattern] = packed(map, pools);
    }
    return json;
}

}  // namespace

std::string html_page(const std::vector<TargetResults>& targets, const std::string& page_template) {
    Pools pools;
    Json json{{"targets", Json::array()}};
    for (const TargetResults& target : targets) json["targets"].push_back(target_json(target, pools));
    for (const Op& op : op_table()) json["ops"].push_back(op.name);
    for (const TypeInfo& type : type_table) json["types"].push_back(type.name);
    for (const StatusInfo& status : status_table) json["statusNames"].push_back(status.name);
    for (const Mark& mark : mark_table()) json["marks"].push_back({{"symbol", mark.symbol}, {"meaning", mark.meaning}});
    json["shapes"] = list_of(pools.shapes);
    json["layouts"] = list_of(pools.layouts);
    json["statuses"] = list_of(pools.statuses);
    // No text may close the script element that holds it.
    return replace_all(page_template, "@DATA@",
                       replace_all(json.dump(-1, ' ', false, Json::error_handler_t::replace), "<", "\\u003c"));
}

}  // namespace bcast
