#pragma once

#include "rules/case_table.hpp"

namespace bcast {

struct Sample {
    Rows wanted;
    Rows unwanted;
};

/// Conditions that keep many of the wanted rows and none of the unwanted, if any can tell some of them apart.
std::optional<Conjunction> separate(const CaseTable& table, const Sample& sample);

}  // namespace bcast
