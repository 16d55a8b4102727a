#pragma once

#include <fmt/core.h>
#include <toml++/toml.h>

#include "support/error.hpp"
#include "support/text.hpp"

namespace bcast {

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

inline std::string text_of(const toml::node& node) {
    if (const auto* number = node.as_integer()) return std::to_string(number->get());
    if (!node.is_string()) throw InputError("expected text in quotes");
    return node.as_string()->get();
}

inline std::string word_of(const toml::node& node) {
    return lower(trim(text_of(node)));
}

inline int64_t number_of(const toml::node& node, int64_t least, int64_t most) {
    const auto number = node.value_exact<int64_t>();
    if (!number || *number < least || *number > most)
        throw InputError(fmt::format("expected a whole number from {} to {}", least, most));
    return *number;
}

inline bool flag_of(const toml::node& node) {
    if (!node.is_boolean()) throw InputError("expected true or false");
    return node.as_boolean()->get();
}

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

}  // namespace bcast
