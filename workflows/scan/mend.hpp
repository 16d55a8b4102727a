#pragma once

#include "workflows/scan/scan.hpp"

namespace bcast {

struct Mended {
    std::string report;
    ExitStatus status;
};

/// Throws InputError if writing `file` would replace the model, its weights, or other weights.
void require_room_for_mended(const ModelToScan& model, const Path& file);

/// Rewrites the nodes that fail, and writes `file` only if the whole then scans clean. Throws Interrupted.
Mended mend(const ModelToScan& model, const ScannedModel& scanned, const Target& target, const ScanOptions& options,
            const Path& file);

}  // namespace bcast
