#pragma once

#include "generators/block.hpp"
#include "generators/toml_values.hpp"

namespace bcast {

/// Reads one `[[cases]]` table.
Block read_block(const toml::node& node);

}  // namespace bcast
