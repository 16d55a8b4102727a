#pragma once

#include <span>

#include "semantics/result.hpp"
#include "store/run_record.hpp"

namespace bcast {

/// What a command needs after its cases to judge them as this run was judged. `expected_option` names the folder of
/// expected files, unless that is the default.
std::string rerun_options(const RunRecord& record, std::string_view expected_option);

/// The command that runs some results again. Nothing for imported results, whose target cannot run.
std::string rerun_command(const RunRecord& record, std::string_view expected_option, std::span<const Result> results);

}  // namespace bcast
