#pragma once

#include "defects/defect.hpp"
#include "runners/supervisor/supervisor.hpp"
#include "store/result_table.hpp"

namespace bcast {

/// A position in a list of defects, or `no_defect`.
using DefectNumber = uint16_t;
constexpr DefectNumber no_defect = UINT16_MAX;

/// What is known of a run's failures beforehand.
struct Knowledge {
    std::vector<Defect> defects;
    std::vector<DefectNumber> accounted;  ///< For each row, the defect that explains it.
    std::vector<DefectNumber> recorded;   ///< For each row, the defect that it had when it was recorded.
};

struct Explanation {
    DefectList list;
    std::vector<DefectNumber> defect_of;  ///< For each row. Every failure has one.
};

struct EngineAtHand {
    const Target* target = nullptr;  ///< Null if the engine is not at hand.
    RunOptions options = {};
    std::string why_absent = {};
    int budgets = 1;  ///< So many times the usual experiments may be run.
};

/// Gives each failure its defect. Only those that `known` does not account for cost experiments.
Explanation explain_failures(const ResultTable& results, const Knowledge& known, const EngineAtHand& engine,
                             const std::function<std::map<Row, Result>(const Rows&)>& read_rows);

}  // namespace bcast
