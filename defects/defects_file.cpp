#include "defects/defects_file.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "rules/rule_parser.hpp"
#include "semantics/case_id.hpp"
#include "store/run_record.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace bcast {
namespace {

using Json = nlohmann::ordered_json;

constexpr int format_version = 1;

Status status_in(const Json& json) {
    return require_named(status_table, "status", json.at("status").get<std::string>()).status;
}

std::string case_id_in(const Json& json) {
    const std::string id = json;
    return id.empty() ? id : to_id(parse_recorded_case(id));
}

Json json_of(const Defect& defect) {
    Json twins = Json::array();
    Json differences = Json::array();
    for (const Twin& twin : defect.twins) twins.push_back(twin.id), differences.push_back(twin.difference);
    const FreshCheck& fresh = defect.fresh;
    return {{"id", defect.id},
            {"title", defect.title},
            {"status", info(defect.status).name},
            {"cause", defect.shown.cause},
            {"causes", defect.causes},
            {"witness", defect.witness},
            {"detail", defect.shown.detail},
            {"company", defect.shown.company},
            {"twins", twins},
            {"twin_differences", differences},
            {"when", to_text(defect.when)},
            {"tested", defect.tested},
            {"fresh",
             {{"inside", fresh.inside},
              {"inside_failing", fresh.inside_failing},
              {"similar", fresh.similar},
              {"similar_inside", fresh.similar_inside}}},
            {"link", defect.link},
            {"cases", defect.cases},
            {"found_now", defect.found_now},
            {"revised", defect.revised}};
}

Defect defect_in(const Json& json) {
    Defect defect{json.at("id"), json.at("title"), status_in(json), json.at("causes"), case_id_in(json.at("witness"))};
    require_defect_id(defect.id);
    defect.shown = {defect.status, json.at("detail"), "", json.at("cause"), json.at("company")};
    for (size_t i = 0; i < json.at("twins").size(); ++i)
        defect.twins.push_back({case_id_in(json.at("twins").at(i)), json.at("twin_differences").at(i)});
    defect.when = parse_rule(json.at("when").get<std::string>());
    defect.tested = json.at("tested");
    const Json& fresh = json.at("fresh");
    defect.fresh = {fresh.at("inside"), fresh.at("inside_failing"), fresh.at("similar"), fresh.at("similar_inside")};
    defect.link = json.at("link");
    defect.cases = json.at("cases");
    defect.found_now = json.at("found_now");
    defect.revised = json.at("revised");
    return defect;
}

DefectList list_in(const Json& json) {
    if (const int format = json.at("format"); format != format_version)
        throw InputError(fmt::format("format {} needs a newer bcast", format));
    DefectList list{{}, {}, json.at("experiments"), json.at("limit")};
    for (const Json& each : json.at("defects")) list.defects.push_back(defect_in(each));
    for (const Json& each : json.at("also_seen"))
        list.also_seen.push_back({case_id_in(each.at("case")), {status_in(each), each.at("detail")}, "", ""});
    return list;
}

template <class Read>
auto from_json(std::string_view text, Read read) {
    try {
        return read(Json::parse(text));
    } catch (const Json::exception& error) {
        throw InputError("truncated or damaged: " + one_line(error.what(), 120));
    }
}

}  // namespace

void write_defects(const Path& folder, const DefectList& list) {
    Json json{{"format", format_version},
              {"experiments", list.experiments},
              {"limit", list.limit},
              {"defects", Json::array()},
              {"also_seen", Json::array()}};
    for (const Defect& defect : list.defects) json["defects"].push_back(json_of(defect));
    for (const Result& each : list.also_seen)
        json["also_seen"].push_back(
            {{"case", each.id}, {"status", info(each.outcome.status).name}, {"detail", each.outcome.detail}});
    write_file(folder / defects_file, json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n");
}

std::optional<DefectList> read_defects(const Path& folder) {
    const Path file = folder / defects_file;
    if (!exists(file)) return std::nullopt;
    try {
        return from_json(read_text(file), list_in);
    } catch (const InputError& error) {
        throw InputError(fmt::format("{}: {}", file.string(), error.what()));
    }
}

std::string to_json_line(const Defect& defect) {
    return json_of(defect).dump(-1, ' ', false, Json::error_handler_t::replace);
}

Defect parse_json_line(std::string_view line) {
    return from_json(line, defect_in);
}

void require_defect_id(std::string_view id) {
    if (id.empty() || id.size() > 80 || id[0] == '-' ||
        id.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_") != std::string_view::npos)
        throw InputError(
            fmt::format("'{}' is not a defect's id, which has letters, digits and dashes", one_line(id, 80)));
}

}  // namespace bcast
