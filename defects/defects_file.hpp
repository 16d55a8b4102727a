#pragma once

// defects.json, which lies beside results.csv.

#include "defects/defect.hpp"
#include "support/files.hpp"

namespace bcast {

void write_defects(const Path& folder, const DefectList& list);

/// Nothing if the folder has no such file.
std::optional<DefectList> read_defects(const Path& folder);

/// One defect as one line of JSON, and back. Throws InputError.
std::string to_json_line(const Defect& defect);
Defect parse_json_line(std::string_view line);

/// Throws InputError unless it can stand in a file name, a command and a CSV file as it is.
void require_defect_id(std::string_view id);

}  // namespace bcast
