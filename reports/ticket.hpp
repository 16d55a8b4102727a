#pragma once

#include "defects/defect.hpp"
#include "defects/staging.hpp"

namespace bcast {

/// What the expected files of an engine's releases say of a defect.
struct ReleasesKnown {
    std::vector<std::string> bad;
    std::vector<std::string> good;
};

/// bug-report.md, ready to file. `staging` is of the defect's witness, or of another of its cases.
std::string ticket_for(const Defect& defect, const Staging& staging, const Description& description,
                       const ReleasesKnown& releases, const std::string& program, std::string_view language);

}  // namespace bcast
