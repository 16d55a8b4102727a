#pragma once

namespace bcast::opencv {

/// Puts every Mat that OpenCV allocates from now on in guarded memory.
void guard_matrices();

}  // namespace bcast::opencv
