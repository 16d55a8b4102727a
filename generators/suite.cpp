#include "generators/suite.hpp"

#include <algorithm>
#include <sstream>

#include "generators/block_table.hpp"
#include "semantics/case_id.hpp"
#include "support/hash.hpp"

namespace bcast {
namespace {

constexpr int deepest_include = 8;

bool is_path(const std::string& name) {
    return name.contains('/') || lower(name).ends_with(".toml");
}

Path file_of(const std::string& name, const Path& folder) {
    if (is_path(name)) return name;
    const auto names = suite_names(folder);
    if (!std::ranges::contains(names, lower(name))) throw unknown_name("suite", name, names);
    return folder / (lower(name) + ".toml");
}

bool is_utf8(const Path& name) try {
    return !name.u32string().empty();
} catch (const std::filesystem::filesystem_error&) {
    return false;
}

/// It heads a section of expected files and is part of test names. Files of different names get different ones.
std::string suite_name_of(const Path& file) {
    const bool keeps_other_scripts = is_utf8(file.stem());
    std::string name;
    for (const unsigned char letter : lower(file.stem().string())) {
        const bool plain = letter < 0x80 ? std::isalnum(letter) != 0 || letter == '_' || letter == '-' || letter == '.'
                                         : keeps_other_scripts;
        name += plain ? std::string(1, static_cast<char>(letter)) : fmt::format("%{:02x}", letter);
    }
    return name == loose_cases ? name + "-suite" : name;
}

/// The same however the file is laid out and commented.
uint64_t hash_of(const toml::node& node) {
    uint64_t hash = 0;
    if (const toml::table* table = node.as_table()) {
        for (const auto& entry : *table) {
            const std::string key = lower(entry.first.str());
            if (key == "description" || key == "include") continue;
            // A name seeds the draws as it is typed.
            hash += mix(hash_text(key), key == "name" ? hash_text(text_of(entry.second)) : hash_of(entry.second));
        }
    } else if (const toml::array* list = node.as_array()) {
        for (const toml::node& entry : *list) hash = mix(hash, hash_of(entry));
    } else {
        hash = node.is_boolean() ? static_cast<uint64_t>(flag_of(node)) : hash_text(word_of(node));
    }
    return hash;
}

void read_file(Suite& suite, const Path& file, const Path& folder, int depth);

void read_top_key(Suite& suite, const std::string& key, const toml::node& node, const Path& folder, int depth) {
    if (key == "description") {
        if (depth == 0) suite.description = text_of(node);
    } else if (key == "one_in") {
        if (depth > 0) throw InputError("a suite with one_in cannot be included");
        suite.one_in = number_of(node, 1, max_suite_cases);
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
                if (size > static_cast<double>(max_suite_cases))
                    throw InputError(fmt::format("{:.3g} cases are past the limit of 10^9; use sample or draws", size));
                // A table of nothing else is not refused. Its results say why its cases do not apply.
                suite.blocks.back().keeps_undefined = is_barren(suite.blocks.back());
                if (suite.blocks.back().keeps_undefined && is_barren(suite.blocks.back()))
                    throw InputError(
                        "this table gives no case; its filter, or its shapes with these sources and keys, leave none. "
                        "Incompatible shapes need invalid = true");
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
    suite.edition = fmt::format("{:08x}", mix(hash_text(suite.edition), hash_of(table)) >> 32U);
}

}  // namespace

std::vector<std::string> suite_names(const Path& folder) {
    std::vector<std::string> names;
    std::error_code error;
    for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
        if (entry.path().extension() == ".toml") names.push_back(entry.path().stem().string());
    }
    std::ranges::sort(names);
    return names;
}

std::string former_suite_name(const std::string& source) {
    std::string name = lower(Path(source).stem().string());
    std::replace_if(
        name.begin(), name.end(), [](unsigned char letter) { return std::isalnum(letter) == 0 && letter != '_'; }, '-');
    return name == loose_cases ? name + "-suite" : name;
}

Suite load_suite(const std::string& name, const Path& folder) {
    const Path file = file_of(name, folder);
    Suite suite;
    suite.name = suite_name_of(file);
    suite.source = is_path(name) ? std::filesystem::absolute(file).lexically_normal().string() : suite.name;
    read_file(suite, file, folder, 0);
    if (is_path(name) && exists(folder / (suite.name + ".toml")) &&
        load_suite(suite.name, folder).edition != suite.edition) {
        throw InputError(fmt::format("{} would be taken for bcast's own suite {} in expected files; rename it",
                                     file.string(), suite.name));
    }
    return suite;
}

void save_suite(const Path& file, const std::string& description, const std::vector<std::string>& ids) {
    // The mark vouches for the rest of the file, so that one which someone wrote or edited is never replaced.
    const auto marked = [](const std::string& body) {
        return fmt::format("# Written by bcast scan ({:08x}).\n{}", hash_text(body) >> 32U, body);
    };
    if (exists(file)) {
        const std::string old = replace_all(read_text(file), "\r\n", "\n");
        if (!old.empty() && old != marked(old.substr(old.find('\n') + 1)))
            throw InputError(fmt::format("{} was written or edited by hand; choose another name", file.string()));
    }
    toml::array list;
    for (const std::string& id : ids) list.push_back(id);
    std::ostringstream text;
    text << toml::table{{"description", description}, {"ids", list}} << '\n';
    update_file(file, marked(text.str()));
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
