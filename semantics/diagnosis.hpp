#pragma once

#include <string>

#include "semantics/trial.hpp"

namespace bcast {

struct Diagnosis {
    std::string cause;
    std::string words = {};  ///< Of the first wrong element, as in "read b[0,2], should read b[1,2]". May be empty.
};

/// The mistake that would give this output. `wrong` holds some of its wrong elements, the first of them first.
Diagnosis diagnose(const Trial& trial, const Tensor& actual, std::span<const int64_t> wrong);

}  // namespace bcast
