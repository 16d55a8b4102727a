#pragma once

#include "defects/defect.hpp"

namespace bcast {

/// One plain sentence, from the defect's witness, cause and condition. `ops` are those that it strikes.
std::string title_for(const Defect& defect, const std::vector<const Op*>& ops, bool cause_is_typical = true);

/// Short, and the same wherever the same witness fails in the same way: "add-matmul-3f2a".
std::string id_for(const Defect& defect);

}  // namespace bcast
