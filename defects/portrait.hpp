#pragma once

#include "defects/group.hpp"
#include "defects/lab.hpp"

namespace bcast {

/// The results behind rows of the evidence that came from the run.
using ResultsOfRows = std::function<std::map<Row, Result>(const Rows&)>;

/// Turns groups into defects that can be shown: each witness and twin is confirmed, and each gets a title.
std::vector<Defect> portray(const std::vector<Group>& groups, const Evidence& evidence, Lab& lab,
                            const ResultsOfRows& results_of);

}  // namespace bcast
