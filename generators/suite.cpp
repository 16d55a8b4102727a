#include "generators/suite.hpp"

#include <fmt/core.h>
#include <toml++/toml.h>

#include <algorithm>
#include <sstream>

#include "rules/result_table.hpp"
#include "rules/rule_parser.hpp"
#include "semantics/case_id.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace bcast {
namespace {

constexpr int deepest_include = 8;

/// Already says which file and line it is about.
struct LocatedError : InputError {
    using InputError::InputError;
};

/// Calls `take` for each entry of a list, or once for a lone value.
template <class Take>
void for_each(const toml::node& node, Take take) {
    const toml::array* list = node.as_array();
    if (list == nullptr) return take(node);
    if (list->empty()) throw InputError("the list is empty");
    for (const toml::node& entry : *list) take(entry);
}

std::string text_of(const toml::node& node) {
    if (const auto* number = node.as_integer()) return std::to_string(number->get());
    if (!node.is_string()) throw InputError("expected text in quotes");
    return node.as_string()->get();
}

std::string word_of(const toml::node& node) {
    return lower(trim(text_of(node)));
}

int64_t number_of(const toml::node& node, int64_t least, int64_t most) {
    const auto number = node.value_exact<int64_t>();
    if (!number || *number < least || *number > most)
        throw InputError(fmt::format("expected a whole number from {} to {}", least, most));
    return *number;
}

bool flag_of(const toml::node& node) {
    if (!node.is_boolean()) throw InputError("expected true or false");
    return node.as_boolean()->get();
}

void read_types(std::vector<Type>& types, const toml::node& node) {
    for_each(node, [&](const toml::node& entry) {
        const std::string word = word_of(entry);
        if (word != "all") return types.push_back(require_named(type_table, "type", word).type);
        for (const TypeInfo& type : type_table) types.push_back(type.type);
    });
}

void read_ops(Block& block, const toml::node& node) {
    for_each(node, [&](const toml::node& entry) {
        const std::string word = word_of(entry);
        if (word != "all") return block.ops.push_back(&op_named(word));
        for (const Op& op : op_table()) block.ops.push_back(&op);
    });
}

void read_sources(Block& block, const toml::node& node) {
    for_each(node, [&](const toml::node& entry) {
        const std::string word = word_of(entry);
        std::vector<Source> sources;
        for (const std::string_view name : split(word, '/'))
            sources.push_back(require_named(source_table(), "source", name).source);
        if (sources.size() == 1) return block.any_source.push_back(sources[0]);
        block.source_lists.push_back(sources);
    });
}

void read_shapes(Block& block, const toml::node& node) {
    for_each(node, [&](const toml::node& entry) {
        const std::string word = word_of(entry);
        auto& shapes = block.shapes.listed.emplace_back();
        for (const std::string_view shape : split(word, '/')) shapes.push_back(parse_shape(shape));
    });
}

void read_extents(Block& block, const toml::node& node) {
    for_each(node, [&](const toml::node& axis) {
        auto& choices = block.shapes.extents.emplace_back();
        for_each(axis, [&](const toml::node& extent) { choices.push_back(number_of(extent, 0, max_elements)); });
    });
}

void read_counts(std::vector<size_t>& counts, const toml::node& node, int64_t least, int64_t most) {
    for_each(node, [&](const toml::node& entry) { counts.push_back(number_of(entry, least, most)); });
}

void read_case_key(Block& block, const std::string& name, const toml::node& node) {
    auto& values = block.keys.emplace_back(name, std::vector<std::string>()).second;
    for_each(node, [&](const toml::node& entry) {
        values.push_back(word_of(entry));
        Case().set_key(name, values.back());
    });
}

struct BlockKey {
    std::string_view name;
    void (*read)(Block&, const toml::node&);
};

constexpr auto most_drawn = static_cast<int64_t>(max_suite_cases);

constexpr std::array<BlockKey, 15> block_keys{{
    {"name", [](Block& block, const toml::node& node) { block.name = text_of(node); }},
    {"ops", read_ops},
    {"types", [](Block& block, const toml::node& node) { read_types(block.types, node); }},
    {"second_types", [](Block& block, const toml::node& node) { read_types(block.second_types, node); }},
    {"operands",
     [](Block& block, const toml::node& node) { read_counts(block.operand_counts, node, 1, max_operands); }},
    {"ranks", [](Block& block, const toml::node& node) { read_counts(block.shapes.ranks, node, 0, max_rank); }},
    {"extents", read_extents},
    {"shapes", read_shapes},
    {"equal", [](Block& block, const toml::node& node) { block.shapes.equal = flag_of(node); }},
    {"mismatch", [](Block& block, const toml::node& node) { block.shapes.mismatch = flag_of(node); }},
    {"invalid", [](Block& block, const toml::node& node) { block.invalid = flag_of(node); }},
    {"sources", read_sources},
    {"sample", [](Block& block, const toml::node& node) { block.sample = number_of(node, 1, most_drawn); }},
    {"draws", [](Block& block, const toml::node& node) { block.draws = number_of(node, 1, most_drawn); }},
    {"filter", [](Block& block, const toml::node& node) { block.filter = parse_rule(text_of(node)); }},
}};

/// Runs `read`, and says where in the file any complaint of its is about.
template <class Read>
void located(const toml::node& node, std::string_view key, Read read) {
    try {
        read();
    } catch (const LocatedError&) {
        throw;
    } catch (const InputError& error) {
        throw LocatedError(fmt::format("{}:{}: {}: {}", *node.source().path, node.source().begin.line,
                                       one_line(key, 40), error.what()));
    }
}

double size_of(const Block& block) {
    double size = 0;
    for (const Op& op : op_table()) {
        for (const CaseSpace& space : spaces_of(block, op)) size += space.size();
    }
    return size;
}

void complete(Block& block) {
    ShapeFamily& shapes = block.shapes;
    if (block.ops.empty()) throw InputError("ops is missing");
    const bool by_pattern = !shapes.ranks.empty() && !shapes.extents.empty();
    if (shapes.listed.empty() ? !by_pattern : !shapes.ranks.empty() || !shapes.extents.empty())
        throw InputError("give either shapes, or ranks and extents");
    if (block.operand_counts.empty()) {
        for (const auto& listed : shapes.listed) block.operand_counts.push_back(listed.size());
    }
    std::sort(block.operand_counts.begin(), block.operand_counts.end());
    block.operand_counts.erase(std::unique(block.operand_counts.begin(), block.operand_counts.end()),
                               block.operand_counts.end());
    block.invalid = block.invalid || shapes.mismatch;
    if (size_of(block) == 0) throw InputError("no op here takes these types, sources and operand counts");
}

Block read_block(const toml::node& node) {
    if (!node.is_table()) throw InputError("expected [[cases]] tables");
    Block block;
    for (const auto& entry : *node.as_table()) {
        const std::string name = lower(entry.first.str());
        located(entry.second, name, [&] {
            if (find_named(key_table(), name) != nullptr) return read_case_key(block, name, entry.second);
            if (const BlockKey* key = find_named(block_keys, name)) return key->read(block, entry.second);
            auto valid = names_in(block_keys);
            for (const KeyInfo& key : key_table()) valid.emplace_back(key.name);
            throw unknown_name("key", name, valid);
        });
    }
    complete(block);
    return block;
}

bool is_path(const std::string& name) {
    return name.find('/') != std::string::npos || lower(name).ends_with(".toml");
}

Path file_of(const std::string& name, const Path& folder) {
    if (is_path(name)) return name;
    const auto names = suite_names(folder);
    if (std::find(names.begin(), names.end(), lower(name)) == names.end()) throw unknown_name("suite", name, names);
    return folder / (lower(name) + ".toml");
}

void read_file(Suite& suite, const Path& file, const Path& folder, int depth);

void read_top_key(Suite& suite, const std::string& key, const toml::node& node, const Path& folder, int depth) {
    if (key == "description") {
        if (depth == 0) suite.description = text_of(node);
    } else if (key == "one_in") {
        if (depth > 0) throw InputError("a suite with one_in cannot be included");
        suite.one_in = number_of(node, 1, most_drawn);
    } else if (key == "include") {
        if (depth == deepest_include) throw InputError("suites include each other in a circle");
        for_each(node, [&](const toml::node& entry) {
            const std::string name = text_of(entry);
            read_file(suite, is_path(name) ? Path(*node.source().path).parent_path() / name : file_of(name, folder),
                      folder, depth + 1);
        });
    } else if (key == "ids") {
        for_each(node, [&](const toml::node& entry) {
            located(entry, key, [&] { suite.listed.push_back(parse_case(text_of(entry))); });
        });
    } else if (key == "cases") {
        double size = 0;
        for (const Block& block : suite.blocks) size += size_of(block);
        for_each(node, [&](const toml::node& entry) {
            located(entry, key, [&] {
                size += size_of(suite.blocks.emplace_back(read_block(entry)));
                if (size > max_suite_cases)
                    throw InputError(fmt::format("{:.3g} cases are past the limit of 10^9; use sample or draws", size));
            });
        });
    } else {
        throw unknown_name("key", key, {"description", "one_in", "include", "ids", "cases"});
    }
}

void read_file(Suite& suite, const Path& file, const Path& folder, int depth) {
    toml::table table;
    try {
        table = toml::parse(read_text(file), file.string());
    } catch (const toml::parse_error& error) {
        throw LocatedError(
            fmt::format("{}:{}: {}", file.string(), error.source().begin.line, one_line(error.description(), 200)));
    }
    // Included cases come first.
    for (const bool includes : {true, false}) {
        for (const auto& entry : table) {
            const std::string key = lower(entry.first.str());
            if ((key == "include") == includes)
                located(entry.second, key, [&] { read_top_key(suite, key, entry.second, folder, depth); });
        }
    }
}

}  // namespace

std::vector<std::string> suite_names(const Path& folder) {
    std::vector<std::string> names;
    std::error_code error;
    for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
        if (entry.path().extension() == ".toml") names.push_back(entry.path().stem().string());
    }
    std::sort(names.begin(), names.end());
    return names;
}

Suite load_suite(const std::string& name, const Path& folder) {
    const Path file = file_of(name, folder);
    Suite suite;
    // The name heads a section of expected files and is part of test names.
    suite.name = lower(file.stem().string());
    std::replace_if(
        suite.name.begin(), suite.name.end(),
        [](unsigned char letter) { return std::isalnum(letter) == 0 && letter != '_'; }, '-');
    if (suite.name == loose_cases) suite.name += "-suite";
    suite.source = is_path(name) ? std::filesystem::absolute(file).lexically_normal().string() : suite.name;
    read_file(suite, file, folder, 0);
    return suite;
}

std::string suite_text(const std::string& description, const std::vector<std::string>& ids) {
    toml::array list;
    for (const std::string& id : ids) list.push_back(id);
    std::ostringstream text;
    text << toml::table{{"description", description}, {"ids", list}} << '\n';
    return text.str();
}

std::vector<Case> parse_case_list(std::string_view text, std::string_view source) {
    std::vector<Case> cases;
    size_t number = 0;
    for (const std::string_view line : lines_of(text)) {
        ++number;
        const std::string_view id = trim(line.substr(0, line.find('#')));
        try {
            if (!id.empty()) cases.push_back(parse_case(id));
        } catch (const InputError& error) {
            throw InputError(fmt::format("{}:{}: {}", source, number, error.what()));
        }
    }
    return cases;
}

}  // namespace bcast
