#include "store/backend_ops_import.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "semantics/case_id.hpp"
#include "store/csv.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace bcast {
namespace {

/// What may stand in a case id or a target name.
std::string plain_word(std::string_view text) {
    std::string word = lower(trim(text));
    std::replace_if(
        word.begin(), word.end(), [](unsigned char letter) { return std::isalnum(letter) == 0 && letter != '-'; }, '_');
    return word.empty() ? "none" : word;
}

using Parameters = std::map<std::string, std::string>;

Parameters parse_parameters(std::string_view text) {
    Parameters parameters;
    std::string key;
    for (const std::string_view part : split(text, ',')) {
        const size_t equals = part.find('=');
        if (equals == std::string_view::npos) {
            parameters[key].append(",").append(trim(part));  // The rest of a list.
        } else {
            key = plain_word(part.substr(0, equals));
            parameters[key] = lower(trim(part.substr(equals + 1)));
        }
    }
    return parameters;
}

std::string take(Parameters& parameters, const std::string& key, const char* otherwise = nullptr) {
    auto entry = parameters.extract(key);
    if (entry.empty() && otherwise == nullptr) throw InputError("op_params has no " + key);
    return entry.empty() ? otherwise : entry.mapped();
}

/// "[10,5,4,3]", innermost first, becomes 3x4x5x10.
Shape parse_extents(const std::string& list) {
    if (!list.starts_with('[') || !list.ends_with(']'))
        throw InputError(fmt::format("'{}' is not a list of extents", one_line(list, 40)));
    Shape shape = parse_shape(replace_all(list.substr(1, list.size() - 2), ",", "x"));
    std::ranges::reverse(shape);
    return shape;
}

std::string id_from(const std::string& op, Parameters parameters) {
    const std::string type = plain_word(take(parameters, "type"));
    const std::string second_type = plain_word(take(parameters, "type_b", type.c_str()));
    Shape second = parse_extents(take(parameters, "ne"));
    Shape first = parse_extents(take(parameters, "nr"));
    if (first.size() != second.size()) throw InputError("ne and nr differ in length");
    for (size_t axis = 0; axis < first.size(); ++axis) {
        if (second[axis] > 0 && first[axis] > max_elements / second[axis])
            throw InputError("past the limit of 2^40 elements");
        first[axis] *= second[axis];
    }
    const bool overlaps = take(parameters, "src_overlap", "0") != "0";
    if (overlaps) {
        // The operands are the first and the last two thirds of one tensor.
        second.front() = 2 * (second.front() / 3);
        first = second;
    }
    std::string id = fmt::format("{}/{}/{}/{}:{}", op, type, to_text(first), second_type, to_text(second));
    if (!broadcast(Broadcast::uni, first, second)) id += "/rule=tile";
    if (const std::string links = take(parameters, "nf", "1"); links != "1") id += "/chain=" + plain_word(links);
    // It permutes three axes, where permute=b swaps two, so it stays a key of its own.
    if (take(parameters, "perm1", "0") != "0") id += "/perm1=1";
    if (overlaps) id += "/overlap=on";
    for (const auto& [key, value] : parameters)
        id += fmt::format("/{}{}={}", find_named(key_table(), key) != nullptr ? "ggml_" : "", plain_word(key),
                          plain_word(value));
    return to_id(parse_recorded_case(id));
}

Outcome outcome_from(const std::string& mode, const std::string& supported, std::string_view message) {
    if (mode != "support" && mode != "test") throw unknown_name("test_mode", mode, {"support", "test"});
    const bool yes = supported == "1" || supported == "1.0" || supported == "true";
    if (!yes && supported != "0" && supported != "0.0" && supported != "false")
        throw InputError(fmt::format("supported is '{}', not 0 or 1", one_line(supported, 20)));
    const std::string words = lower(message);
    if (mode == "support" && words != (yes ? "yes" : "no"))
        throw InputError(fmt::format("supported is {} but error_message is '{}'", supported, one_line(message, 40)));
    if (!yes) return {Status::unsupported};
    if (mode == "support" || words.empty())
        return {Status::claimed, mode == "test" ? "agreed with ggml's CPU backend" : ""};
    return {words == "test failed" ? Status::wrong_value : Status::runtime_error, one_line(message, 200)};
}

/// The tool prints a diagnosis with no line end, so it stands before a row. A spreadsheet makes it part of the backend.
std::string_view without_preface(std::string_view backend, std::string& preface) {
    const size_t quote = backend.find('"');
    if (quote == std::string_view::npos) return backend;
    preface += trim(backend.substr(0, quote));
    return backend.substr(quote + 1, backend.find('"', quote + 1) - quote - 1);
}

/// A test that cannot allocate has no row, only these words before the next one's. Returns how many there were.
uint64_t take_allocation_failures(std::string& preface) {
    constexpr std::string_view words = "failed to allocate tensors";
    uint64_t count = 0;
    for (size_t at = 0; (at = preface.find(words)) != std::string::npos; ++count)
        preface.erase(at, std::min(preface.find(']', at), preface.size() - 1) + 1 - at);
    return count;
}

/// An unsupported row lists each backend that declined, the CPU that it is compared with too.
std::string device_in(std::string_view backends) {
    for (const std::string_view backend : split(backends, ',')) {
        if (plain_word(backend) != "cpu") return plain_word(backend);
    }
    return "cpu";
}

/// Rows that only the CPU declined, in a test of another backend, say nothing of either.
void drop_uncompared(BackendOpsFile& content) {
    const auto cpu = content.devices.find("cpu");
    if (cpu == content.devices.end() || content.devices.size() == 1) return;
    const auto is_declined = [](const Result& result) { return result.outcome.status == Status::unsupported; };
    if (!std::ranges::all_of(cpu->second, is_declined)) return;
    content.uncompared = cpu->second.size();
    content.devices.erase(cpu);
}

}  // namespace

BackendOpsFile read_backend_ops(const Path& file) {
    CsvReader csv(file, {"backend_name", "op_name", "op_params", "test_mode", "supported", "error_message"});
    const auto field = [&](std::string_view name) { return csv[csv.column(name)]; };
    BackendOpsFile content;
    std::map<std::pair<std::string, std::string>, size_t> positions;
    for (std::string preface; csv.next(&preface);) {
        const std::string device = device_in(without_preface(field("backend_name"), preface));
        content.failures_without_row += take_allocation_failures(preface);
        const std::string op = lower(field("op_name"));
        if (!is_backend_op(op)) {
            ++content.other_rows;
            continue;
        }
        ++content.rows;
        try {
            Result result{id_from(op, parse_parameters(field("op_params"))),
                          outcome_from(lower(field("test_mode")), lower(field("supported")), field("error_message")),
                          "", std::string(backend_ops_suite)};
            if (is_checked(result.outcome.status) && !trim(preface).empty())
                result.outcome.detail += ": " + one_line(trim(preface), 200);
            std::vector<Result>& results = content.devices[device];
            const auto [position, added] = positions.try_emplace({device, result.id}, results.size());
            // The tool lists some cases twice. The worse outcome stands.
            if (added) results.push_back(result);
            if (result.outcome.status < results[position->second].outcome.status) results[position->second] = result;
        } catch (const InputError& error) {
            throw InputError(fmt::format("{}: {}", csv.place(), error.what()));
        }
    }
    drop_uncompared(content);
    return content;
}

}  // namespace bcast
