#include "gate/severity.hpp"

#include "defects/defect.hpp"

namespace bcast {
namespace {

/// The harder a failure is to notice and to live with, the higher. Right values in another type are usable, and a crash
/// at least is seen.
int harm_of(Status status) {
    switch (status) {
        case Status::wrong_value:
            return 7;
        case Status::wrong_shape:
            return 6;
        case Status::crash:
        case Status::timeout:
        case Status::unstable:
            return 5;
        case Status::wrong_type:
            return 4;
        case Status::accepted_invalid:
            return 3;
        case Status::runtime_error:
        case Status::unsupported:
            return 2;
        case Status::fallback:
        case Status::unproved:
            return 1;
        case Status::not_applicable:
        case Status::skipped:
        case Status::claimed:
        case Status::pass:
            break;
    }
    return 0;
}

}  // namespace

Shift shift_between(Fate before, Fate after) {
    if (!is_failure(before.status)) return is_failure(after.status) ? Shift::broken : Shift::none;
    if (!is_failure(after.status)) return after.status == Status::pass ? Shift::fixed : Shift::changed;
    if (before.status != after.status)
        return harm_of(after.status) > harm_of(before.status) ? Shift::worse : Shift::changed;
    if (!cause_matters(after.status) || before.cause.empty() || after.cause.empty() || before.cause == after.cause)
        return Shift::none;
    return is_silently_wrong(after.status) ? Shift::worse : Shift::changed;
}

}  // namespace bcast
