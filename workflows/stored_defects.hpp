#pragma once

#include "gate/assessment.hpp"

namespace bcast {

using RunList = std::span<const StoredRun* const>;

/// What the runs' own defects.json files say, as one list.
DefectList stored_defects(RunList runs);

/// The defects of runs that were read into `results` in turn, from their own files and else from the table alone.
Explanation explain_stored(RunList runs, const ResultTable& results);

/// The same on top of what an expected file knows, and with experiments if the engine is at hand.
Explanation explain_stored(RunList runs, const ResultTable& results, const Knowledge& known, const DefectList& stored,
                           const EngineAtHand& engine);

}  // namespace bcast
