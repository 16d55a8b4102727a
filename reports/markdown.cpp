#include "reports/markdown.hpp"

#include <fmt/core.h>

#include "support/text.hpp"

namespace bcast {

std::string code(std::string_view text) {
    // Bytes past ASCII are kept, for names in other scripts; control characters are not.
    std::string line(trim(text));
    for (char& letter : line) {
        if (static_cast<unsigned char>(letter) < ' ' || letter == '\x7F') letter = ' ';
    }
    std::string fence = "`";
    while (line.contains(fence)) fence += '`';
    return fence.size() == 1 && !line.empty() ? fence + line + fence : fmt::format("{0} {1} {0}", fence, line);
}

std::string plain(std::string_view text) {
    std::string line;
    for (const char letter : text) {
        if (std::string_view("\\`*_[]<>&~#").find(letter) != std::string_view::npos) line += '\\';
        line += static_cast<unsigned char>(letter) < ' ' ? ' ' : letter;
    }
    return line;
}

std::string link(std::string_view address) {
    const bool is_web = (address.starts_with("https://") || address.starts_with("http://")) &&
                        address.find_first_of(" \t<>`|\\") == std::string_view::npos;
    return is_web ? fmt::format("<{}>", address) : code(address);
}

std::string table_row(const std::vector<std::string>& cells) {
    std::string row = "|";
    for (const std::string& cell : cells) row += " " + replace_all(replace_all(cell, "\\|", "\\ |"), "|", "\\|") + " |";
    return row + "\n";
}

std::string table_head(const std::vector<std::string>& titles) {
    return table_row(titles) + table_row(std::vector<std::string>(titles.size(), "---"));
}

std::string capitalised(std::string_view text) {
    return text.empty() ? "" : upper(text.substr(0, 1)).append(text.substr(1));
}

}  // namespace bcast
