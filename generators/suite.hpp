#pragma once

#include "generators/block.hpp"
#include "support/files.hpp"

namespace bcast {

/// The suite name of cases that were asked for by id.
constexpr std::string_view loose_cases = "cases";

struct Suite {
    std::string name;
    std::string source;  ///< What finds it again: its name if it ships with bcast, else its path.
    std::string description;
    std::vector<Case> listed;
    std::vector<Block> blocks;
    uint64_t one_in = 1;       ///< Keep about one case in so many, chosen by id.
    std::string edition = {};  ///< Changes when the file does, but for its layout, comments and description.
};

/// `name` is a suite in `folder`, or the path of a TOML file.
Suite load_suite(const std::string& name, const Path& folder);

/// What expected files of bcast 0.1 call the suite of this source. Several files may have had the same.
std::string former_suite_name(const std::string& source);

std::vector<std::string> suite_names(const Path& folder);

/// Writes a suite file that lists these cases.
void save_suite(const Path& file, const std::string& description, const std::vector<std::string>& ids);

/// Case ids, one a line, with # for comments.
std::vector<Case> parse_case_list(std::string_view text, std::string_view source);

}  // namespace bcast
