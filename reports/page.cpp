#include "reports/page.hpp"

#include <nlohmann/json.hpp>
#include <utility>

#include "gate/gzip.hpp"
#include "reports/defect_maps.hpp"
#include "reports/defect_text.hpp"
#include "reports/rerun.hpp"
#include "semantics/case_id.hpp"
#include "semantics/cause.hpp"
#include "support/text.hpp"

namespace bcast {
namespace {

using Json = nlohmann::json;

/// Releases mostly agree, so each text is stored once and referred to by number.
class PageData {
public:
    Json target(const TargetResults& target, const std::vector<Cell>& cells, const History* history) {
        const DefectMaps maps = maps_for(target);
        Json json{{"name", target.record.target.text()},
                  {"partial", target.record.state == RunState::partial},
                  {"runs", target.record.state != RunState::imported},
                  {"options", rerun_options(target.record, target.expected_option)},
                  {"cases", cases_run(target.results.counts())},
                  {"releases", Json::array()},
                  {"ops", Json::object()},
                  {"maps", Json::array()},
                  {"defects", defects_of(target, maps)}};
        for (const Op& op : op_table()) {
            const Cell& cell = cells[position_of(op)];
            if (cell.has_run())
                json["ops"][std::string(op.name)] = {cell.mark - mark_table().data(), cell.ran_few,
                                                     cases_run(cell.counts)};
        }
        for (const ShapeMap& map : maps.maps) json["maps"].push_back(packed(map, target));
        for (size_t own = 0; history != nullptr && own < history->releases.size(); ++own) {
            json["releases"].push_back(history->releases[own].target.text());
            if (history->releases[own].target != target.record.target) continue;
            for (size_t number = 0; number < history->elsewhere[own].size(); ++number) {
                for (const auto& [ran, passes, same] : history->elsewhere[own][number])
                    json["defects"][number]["elsewhere"].push_back(same != no_defect ? Json(same)
                                                                                     : Json(passes ? "right"
                                                                                            : ran  ? "other"
                                                                                                   : "unrun"));
            }
        }
        return json;
    }

    Json texts() const {
        Json list = Json::array();
        for (size_t i = 0; i < texts_.size(); ++i) list.push_back(texts_[i]);
        return list;
    }

private:
    uint32_t text(std::string_view words) { return texts_.number_of(words); }

    Json defects_of(const TargetResults& target, const DefectMaps& maps) {
        const std::vector<Defect>& defects = target.explanation.list.defects;
        std::vector<std::map<size_t, uint64_t>> by_op(defects.size());
        for (Row row = 0; row < target.results.size(); ++row) {
            if (const DefectNumber number = target.explanation.defect_of[row]; number != no_defect)
                ++by_op[number][position_of(target.results.cases().op(row))];
        }
        Json list = Json::array();
        for (const Defect& defect : defects) {
            Json twins = Json::array();
            for (const Twin& twin : defect.twins) twins.push_back({text(twin.id), text(twin.difference)});
            const bool has_strides = kind_of_cause(defect.shown.cause) == CauseKind::strides;
            list.push_back({{"id", text(defect.id)},
                            {"title", text(defect.title)},
                            {"status", static_cast<int>(defect.status)},
                            {"witness", text(defect.witness)},
                            {"detail", text(has_strides ? particulars_of(defect.shown.cause) : defect.shown.detail)},
                            {"when", text(to_text(defect.when))},
                            {"tested", defect.tested},
                            {"twins", twins},
                            {"ops", by_op[list.size()]},
                            {"map", maps.map_of[list.size()]}});
        }
        return list;
    }

    /// The numbers of its cases' shapes, each as the difference from the one before; and runs of a defect's number, or
    /// of -1 for a pass, each with its length.
    Json packed(const ShapeMap& map, const TargetResults& target) {
        std::string layout;
        std::string runs;
        int64_t previous = 0;
        const auto defect_at = [&](size_t i) {
            const DefectNumber number = target.explanation.defect_of[map.rows[i]];
            return number == no_defect ? -1 : int{number};
        };
        for (size_t i = 0, run = 1; i < map.rows.size(); ++i, ++run) {
            const int64_t shapes = text(shapes_text(parse_recorded_case(target.results.cases().id(map.rows[i]))));
            layout += std::to_string(shapes - std::exchange(previous, shapes)) + " ";
            if (i + 1 < map.rows.size() && defect_at(i + 1) == defect_at(i)) continue;
            runs += std::to_string(defect_at(i)) + " " + std::to_string(std::exchange(run, 0)) + " ";
        }
        return {text(map.pattern), text(trim(layout)), text(trim(runs))};
    }

    Interner texts_;
};

std::string base64(std::string_view bytes) {
    constexpr std::string_view digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    std::string text;
    for (size_t bit = 0; bit < 8 * bytes.size(); bit += 6) {
        const auto byte = [&](size_t at) -> unsigned {
            return at < bytes.size() ? static_cast<unsigned char>(bytes[at]) : 0;
        };
        text += digits[(byte(bit / 8) << 8U | byte(bit / 8 + 1)) >> (10 - bit % 8) & 63U];
    }
    return text;
}

}  // namespace

std::string html_page(const std::vector<TargetResults>& targets, const std::vector<History>& histories,
                      const Path& parts, bool is_compressed) {
    std::map<TargetName, const History*> history_with;
    for (const History& history : histories) {
        for (const Release& release : history.releases) history_with[release.target] = &history;
    }
    PageData data;
    Json json{{"targets", Json::array()}, {"few", {few_cases.symbol, few_cases.meaning}}};
    const auto matrix = matrix_of(targets);
    for (size_t i = 0; i < targets.size(); ++i)
        json["targets"].push_back(data.target(targets[i], matrix[i], history_with[targets[i].record.target]));
    for (const Op& op : op_table()) json["ops"].push_back(op.name);
    for (const StatusInfo& status : status_table)
        json["statuses"].push_back({status.name, result_in_words(status.status)});
    for (const Mark& mark : mark_table()) json["marks"].push_back({mark.symbol, mark.meaning});
    json["texts"] = data.texts();
    const std::string dumped = json.dump(-1, ' ', false, Json::error_handler_t::replace);
    std::string page = replace_all(read_text(parts / "page.html"), "@STYLE@", read_text(parts / "page.css"));
    page = replace_all(page, "@SCRIPT@", read_text(parts / "map.js") + read_text(parts / "page.js"));
    // No text may close the script element that holds it.
    return replace_all(page, "@DATA@",
                       is_compressed ? '"' + base64(gzipped(dumped)) + '"' : replace_all(dumped, "<", "\\u003c"));
}

}  // namespace bcast
