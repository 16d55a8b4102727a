#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace bcast {

enum class Status : uint8_t {
    wrong_value,
    wrong_shape,
    wrong_type,
    crash,
    timeout,
    unstable,
    runtime_error,
    fallback,
    unproved,
    accepted_invalid,
    unsupported,
    not_applicable,
    skipped,
    claimed,
    pass
};

struct StatusInfo {
    Status status;
    std::string_view name;
    std::string_view words;  ///< As reports put it.
};

/// In the order that reports use: silent wrong answers first.
inline constexpr std::array<StatusInfo, 15> status_table{{
    {Status::wrong_value, "wrong-value", "wrong value"},
    {Status::wrong_shape, "wrong-shape", "wrong shape"},
    {Status::wrong_type, "wrong-type", "wrong type"},
    {Status::crash, "crash", "crash"},
    {Status::timeout, "timeout", "timeout"},
    {Status::unstable, "unstable", "unstable"},
    {Status::runtime_error, "runtime-error", "runtime error"},
    {Status::fallback, "fallback", "fallback to cpu"},
    {Status::unproved, "unproved", "placement unproved"},
    {Status::accepted_invalid, "accepted-invalid", "invalid shapes accepted"},
    {Status::unsupported, "unsupported", "unsupported"},
    {Status::not_applicable, "not-applicable", "not applicable"},
    {Status::skipped, "skipped", "skipped"},
    {Status::claimed, "claimed", "claimed"},
    {Status::pass, "pass", "pass"},
}};

constexpr const StatusInfo& info(Status status) {
    return status_table[static_cast<size_t>(status)];
}

constexpr bool is_silently_wrong(Status status) {
    return status <= Status::wrong_type;
}

/// Whether reading or writing out of bounds can lead here, so that the outcome may be chance or another case's doing.
constexpr bool may_be_chance(Status status) {
    return status <= Status::unstable;
}

/// Whether the status says something against the engine, if only that it lacks a feature.
constexpr bool is_failure(Status status) {
    return status <= Status::unsupported;
}

/// Whether an engine was really put to the test.
constexpr bool is_checked(Status status) {
    return status < Status::unsupported || status == Status::pass;
}

/// Whether the engine said that it will not run the case.
constexpr bool is_refusal(Status status) {
    return status == Status::runtime_error || status == Status::unsupported;
}

/// Whether the values were right, wherever they were computed.
constexpr bool is_right(Status status) {
    return status == Status::pass || status == Status::fallback || status == Status::unproved;
}

/// Whether the case was not put to the engine at all, so that its row says nothing of it.
constexpr bool is_left_out(Status status) {
    return status == Status::not_applicable || status == Status::skipped;
}

struct Outcome {
    Status status = Status::pass;
    std::string detail = {};
    std::string kernel = {};
    std::string cause = {};    ///< What went wrong, as semantics/cause.hpp spells it. Empty where that is not known.
    std::string company = {};  ///< For a failure that needs other cases: the nets that bring it about.

    bool operator==(const Outcome&) const = default;
};

/// One row of results.
struct Result {
    std::string id;
    Outcome outcome;
    std::string as_run;  ///< The shapes that the engine was given, where they are not the id's.
    std::string suite;
    std::string defect = {};  ///< The id of the one that a failure belongs to.
};

/// Adds to the detail which of a case's trials went wrong, unless it was the first, and reads that back.
void note_trial(Outcome& outcome, int index);
int noted_trial(const Outcome& outcome);

/// What outcomes with one cause have in common: the message without its paths, addresses and numbers. Nothing for
/// outcomes whose detail describes the case instead.
std::string message_class(const Outcome& outcome);

}  // namespace bcast
