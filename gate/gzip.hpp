#pragma once

#include "support/files.hpp"

namespace bcast {

/// With no name or time in its header, so that the same text gives the same bytes.
std::string gzipped(std::string_view text);

/// Throws InputError if the file is missing, cut short or damaged.
std::string read_gzip(const Path& file);

}  // namespace bcast
