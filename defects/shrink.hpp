#pragma once

#include "runners/supervisor/batch_judge.hpp"

namespace bcast {

struct Failure {
    Case item;
    Outcome outcome;
};

/// The simplest case that can be reached by small steps and still has the same status and message.
Failure shrink(BatchJudge& judge, Failure failure);

}  // namespace bcast
