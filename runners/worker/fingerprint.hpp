#pragma once

#include "runners/engine.hpp"

namespace bcast {

/// Changes when the worker or a library that it has loaded is rebuilt. An engine's own account of its build may not.
uint64_t fingerprint_of_loaded_code();

/// Has the engine load the plugins that it loads only for a net.
void load_plugins(Engine& engine);

}  // namespace bcast
