#include "support/text.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>

namespace bcast {

std::string_view trim(std::string_view text) {
    constexpr std::string_view blanks = " \t\r\n";
    const size_t first = text.find_first_not_of(blanks);
    if (first == std::string_view::npos) return {};
    return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::string lower(std::string_view text) {
    std::string lowered(text);
    for (char& letter : lowered) {
        if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
    }
    return lowered;
}

std::string upper(std::string_view text) {
    std::string raised(text);
    for (char& letter : raised) letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
    return raised;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
    std::vector<std::string_view> parts;
    parts.reserve(8);
    for (size_t end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
        parts.push_back(text.substr(0, end));
        text.remove_prefix(end + 1);
    }
    parts.push_back(text);
    return parts;
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
    std::string text;
    for (const std::string& part : parts) {
        if (&part != parts.data()) text += separator;
        text += part;
    }
    return text;
}

std::string replace_all(std::string text, std::string_view from, std::string_view to) {
    for (size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
        text.replace(at, from.size(), to);
    }
    return text;
}

std::optional<int64_t> parse_integer(std::string_view text) {
    int64_t value = 0;
    const char* end = text.data() + text.size();
    const auto [stop, error] = std::from_chars(text.data(), end, value);
    if (error != std::errc() || stop != end) return std::nullopt;
    return value;
}

std::string_view without_byte_order_mark(std::string_view text) {
    constexpr std::string_view mark = "\xEF\xBB\xBF";
    return text.starts_with(mark) ? text.substr(mark.size()) : text;
}

std::vector<std::string_view> lines_of(std::string_view text) {
    text = without_byte_order_mark(text);
    std::vector<std::string_view> lines;
    while (!text.empty()) {
        const size_t end = std::ranges::find_if(text, [](char c) { return c == '\r' || c == '\n'; }) - text.begin();
        lines.push_back(trim(text.substr(0, end)));
        text.remove_prefix(std::min(text.size(), end + (text.substr(end).starts_with("\r\n") ? 2 : 1)));
    }
    return lines;
}

std::string one_line(std::string_view text, size_t limit) {
    std::string line;
    for (const char letter : trim(text)) {
        const auto code = static_cast<unsigned char>(letter);
        if (line.size() == limit) return line + "...";
        if (code > ' ') {
            line += code < 0x7F ? letter : '?';
        } else if (!line.ends_with(' ')) {
            line += ' ';
        }
    }
    return line;
}

std::string grouped(uint64_t number) {
    std::string digits = std::to_string(number);
    for (size_t at = digits.size(); at > 3; at -= 3) digits.insert(at - 3, ",");
    return digits;
}

std::string counted(uint64_t number, std::string_view noun) {
    return grouped(number) + " " + std::string(noun) + (number == 1 ? "" : "s");
}

std::string shell_words(std::vector<std::string> words) {
    for (std::string& word : words) word = shell_word(word);
    return join(words, " ");
}

std::string shell_word(std::string_view text) {
    const bool plain = !text.empty() && std::ranges::all_of(text, [](unsigned char letter) {
        return std::isalnum(letter) != 0 ||
               std::string_view("_-+=/:.,@").find(static_cast<char>(letter)) != std::string_view::npos;
    });
    return plain ? std::string(text) : "'" + replace_all(std::string(text), "'", "'\\''") + "'";
}

}  // namespace bcast
