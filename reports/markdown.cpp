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
    while (line.find(fence) != std::string::npos) fence += '`';
    return fence.size() == 1 && !line.empty() ? fence + line + fence : fmt::format("{0} {1} {0}", fence, line);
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
