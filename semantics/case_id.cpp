#include "semantics/case_id.hpp"

#include <fmt/core.h>

#include <utility>

#include "semantics/well_formed.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace bcast {
namespace {

enum class Foreign : bool { refuse, keep };

void require_plain_word(std::string_view word) {
    if (word.empty() || word.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_.-") != std::string_view::npos) {
        throw InputError(fmt::format("'{}' is not a name", one_line(word, 80)));
    }
}

void set_type(Operand& operand, std::string_view name, Foreign foreign) {
    if (foreign == Foreign::keep && find_named(type_table, name) == nullptr) {
        require_plain_word(name);
        operand.type = Type::f32;
        operand.foreign_type = name;
        return;
    }
    operand.type = require_named(type_table, "type", name).type;
    operand.foreign_type.clear();
}

/// The source and type that operand `position` has when its part of the id is only a shape.
Operand plain_operand(const Op& op, const Operand& main, size_t position) {
    Operand operand{Source::input, op.operand_type(main.type, position), {}};
    if (operand.type == main.type) operand.foreign_type = main.foreign_type;
    return operand;
}

void read_operand(Operand& operand, std::string_view text, Foreign foreign) {
    size_t colon = text.find(':');
    if (colon != std::string_view::npos) {
        const std::string_view word = text.substr(0, colon);
        if (const Origin origin = parse_origin(word); !origin.empty()) {
            operand.set_origin(origin);
            if (origin.size() > 1 && !std::ranges::all_of(origin, is_neighbour))
                throw InputError("a chain has only nodes, as in conv-relu");
            text.remove_prefix(colon + 1);
            colon = text.find(':');
        } else if (foreign == Foreign::refuse && find_named(type_table, word) == nullptr) {
            auto valid = names_in(source_table());
            for (const TypeInfo& type : type_table) valid.emplace_back(type.name);
            for (const std::string_view part : split(word, '-')) {
                if (find_named(source_table(), part) == nullptr) throw unknown_name("source or type", part, valid);
            }
        }
    }
    if (colon != std::string_view::npos) {
        set_type(operand, text.substr(0, colon), foreign);
        text.remove_prefix(colon + 1);
    }
    operand.shape = parse_shape(text);
}

void read_key(Case& item, std::string_view text, Foreign foreign) {
    const size_t equals = text.find('=');
    const std::string_view name = text.substr(0, equals);
    const std::string_view value = text.substr(equals + 1);
    if (item.has(name)) throw InputError(fmt::format("key {} is given twice", name));
    if (foreign == Foreign::refuse) return item.set_key(name, value);
    require_plain_word(name);
    require_plain_word(value);
    item.keys.emplace(name, value);
}

Case read_case(std::string_view id, Foreign foreign) {
    const auto parts = split(id, '/');
    if (parts.size() < 3) throw InputError("expected <op>/<type>/<shape>/<shape>, as in sub/f32/3x1x4/5x1");
    Case item;
    item.op = &op_named(parts[0]);
    item.operands.reserve(parts.size() - 2);
    Operand main;
    set_type(main, parts[1], foreign);
    for (const std::string_view part : std::span(parts).subspan(2)) {
        if (part.contains('=')) {
            read_key(item, part, foreign);
        } else {
            item.operands.push_back(plain_operand(*item.op, main, item.operands.size()));
            read_operand(item.operands.back(), part, foreign);
        }
    }
    const size_t least = item.op->min_operands();
    const size_t most = item.op->most_operands();
    if (item.operands.size() < least || item.operands.size() > most) {
        const std::string allowed = least == most ? std::to_string(least) : fmt::format("{} to {}", least, most);
        throw InputError(fmt::format("{} takes {} operands, not {}", item.op->name, allowed, item.operands.size()));
    }
    if (item.main_operand().type_name() != main.type_name())
        throw InputError("the first data operand has the case's type");
    if (const auto shape = item.output_shape()) require_within_limits(*shape);
    if (foreign == Foreign::refuse) {
        if (const std::string flaw = flaw_of(item); !flaw.empty()) throw InputError(flaw);
    }
    return item;
}

Case parse(std::string_view id, Foreign foreign) {
    try {
        if (id.size() > max_id_length) throw InputError(fmt::format("past the limit of {} characters", max_id_length));
        return read_case(lower(trim(id)), foreign);
    } catch (const InputError& error) {
        throw InputError(fmt::format("bad case id '{}': {}", one_line(id, 100), error.what()));
    }
}

}  // namespace

std::string to_id(const Case& item) {
    std::string id;
    id.reserve(48);
    const Operand& main = item.main_operand();
    id.append(item.op->name).append("/").append(main.type_name());
    for (size_t i = 0; i < item.operands.size(); ++i) {
        const Operand& operand = item.operands[i];
        id += '/';
        for (const Source node : operand.earlier) id.append(info(node).name).append("-");
        if (operand.source != Source::input) id.append(info(operand.source).name).append(":");
        if (operand.type_name() != plain_operand(*item.op, main, i).type_name())
            id.append(operand.type_name()).append(":");
        id += to_text(operand.shape);
    }
    for (const auto& [name, value] : item.keys) id.append("/").append(name).append("=").append(value);
    return id;
}

Case parse_case(std::string_view id) {
    return parse(id, Foreign::refuse);
}

Case parse_recorded_case(std::string_view id) {
    return parse(id, Foreign::keep);
}

std::string pattern_of(Case item) {
    for (Operand& operand : item.operands) operand.shape.clear();
    auto keys = std::exchange(item.keys, {});
    std::string pattern = replace_all(to_id(item), "scalar", "*");
    for (const auto& [name, value] : keys) pattern.append("/").append(name).append("=").append(value);
    return pattern;
}

std::array<std::string_view, 3> parts_of_id(std::string_view id) {
    const size_t operands_at = std::min(id.size(), id.find('/', id.find('/') + 1));
    const size_t equals = id.find('=', operands_at);
    const size_t keys_at = equals == std::string_view::npos ? id.size() : id.rfind('/', equals);
    return {id.substr(0, operands_at), id.substr(operands_at, keys_at - operands_at), id.substr(keys_at)};
}

std::string shapes_text(const Case& item) {
    std::string text;
    for (const Operand& operand : item.operands) text.append(text.empty() ? "" : "/").append(to_text(operand.shape));
    return text;
}

std::string as_run_text(const Case& asked, size_t min_rank) {
    if (!asked.has("via")) return {};
    for (const Operand& operand : asked.operands) {
        if (operand.shape.size() < min_rank) return shapes_text(as_run(asked, min_rank));
    }
    return {};
}

Case parse_case_as_run(std::string_view id, std::string_view as_run_shapes) {
    Case item = parse_recorded_case(id);
    if (as_run_shapes.empty()) return item;
    const auto shapes = split(as_run_shapes, '/');
    if (shapes.size() != item.operands.size()) throw InputError(fmt::format("as_run does not fit case {}", id));
    for (size_t i = 0; i < shapes.size(); ++i) item.operands[i].shape = parse_shape(shapes[i]);
    if (const auto shape = item.output_shape()) require_within_limits(*shape);
    return item;
}

}  // namespace bcast
