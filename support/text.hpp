#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace bcast {

std::string_view trim(std::string_view text);
std::string lower(std::string_view text);
std::string upper(std::string_view text);
std::vector<std::string_view> split(std::string_view text, char separator);
std::string join(const std::vector<std::string>& parts, std::string_view separator);
std::string replace_all(std::string text, std::string_view from, std::string_view to);
std::optional<int64_t> parse_integer(std::string_view text);

std::string_view without_byte_order_mark(std::string_view text);

/// Trimmed lines, blank ones included so that positions are line numbers. Any line end will do.
std::vector<std::string_view> lines_of(std::string_view text);

/// Printable ASCII on one line, cut to `limit` characters: safe in a terminal, a CSV file and XML.
std::string one_line(std::string_view text, size_t limit);

/// "3,844"
std::string grouped(uint64_t number);

/// "1 case", "3,844 cases"
std::string counted(uint64_t number, std::string_view noun);

/// One word of a POSIX shell command.
std::string shell_word(std::string_view text);
std::string shell_words(std::vector<std::string> words);

}  // namespace bcast
