#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace bcast {

/// A code span. Whatever the text holds, it stays plain text.
std::string code(std::string_view text);

/// Text on one line that Markdown leaves as it is.
std::string plain(std::string_view text);

/// A link if it is a web address, and otherwise text.
std::string link(std::string_view address);

/// One line of a table. A bar inside a cell stays in that cell.
std::string table_row(const std::vector<std::string>& cells);
std::string table_head(const std::vector<std::string>& titles);

std::string capitalised(std::string_view text);

}  // namespace bcast
