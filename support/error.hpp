#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace bcast {

/// Something the user can put right. Its message is one line that names the cause.
struct InputError : std::runtime_error {
    using std::runtime_error::runtime_error;
};

/// The entry of `valid` that the fewest keystrokes turn `given` into.
std::string nearest(std::string_view given, const std::vector<std::string>& valid);

/// "unknown op 'sbu'; did you mean 'sub'?"
InputError unknown_name(std::string_view kind, std::string_view given, const std::vector<std::string>& valid);

/// The `name` of every row of a table.
template <class Table>
std::vector<std::string> names_in(const Table& table) {
    std::vector<std::string> names;
    names.reserve(table.size());
    for (const auto& row : table) names.emplace_back(row.name);
    return names;
}

template <class Table>
const typename Table::value_type* find_named(const Table& table, std::string_view name) {
    for (const auto& row : table) {
        if (row.name == name) return &row;
    }
    return nullptr;
}

template <class Table>
const typename Table::value_type& require_named(const Table& table, std::string_view kind, std::string_view name) {
    if (const auto* row = find_named(table, name)) return *row;
    throw unknown_name(kind, name, names_in(table));
}

}  // namespace bcast
