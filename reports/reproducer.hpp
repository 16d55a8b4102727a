#pragma once

#include "defects/staging.hpp"
#include "reports/program_template.hpp"
#include "semantics/target_name.hpp"

namespace bcast {

struct Reproducer {
    std::string program;
    std::map<std::string, Tensor> files;  ///< Raw data that is too long to stand in it.
};

/// A C++ program with only the lines that this failure needs. It exits with 0 if the engine is right, 1 if it has this
/// fault, and 125 if it has another.
Reproducer reproducer_for(const Staging& staging, const TargetName& target, const ProgramTemplate& engine,
                          std::string_view title);

}  // namespace bcast
