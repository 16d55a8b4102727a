#pragma once

#include <string>
#include <string_view>

#include "semantics/case.hpp"

namespace bcast {

constexpr size_t max_id_length = 2000;

/// `<op>/<type>/<operand>/...[/<key>=<value>...]`, with keys sorted and defaults left out.
std::string to_id(const Case& item);

/// Reads the id of a case that can be run. Throws InputError otherwise.
Case parse_case(std::string_view id);

/// Reads an id from results, which may be imported and hold types and keys that bcast lacks.
Case parse_recorded_case(std::string_view id);

/// The id with a star for each shape: "sum/f32/*/*/via=layer".
std::string pattern_of(Case item);

/// "add/f32", "/2x3/const:3" and "/opt=off": an id's op and type, operands, and keys.
std::array<std::string_view, 3> parts_of_id(std::string_view id);

/// "3x1/1x3"
std::string shapes_text(const Case& item);

/// The `as_run` column: the shapes of `as_run(asked, min_rank)` if they are not the case's own, else nothing.
std::string as_run_text(const Case& asked, size_t min_rank);

/// A recorded case with the shapes that its engine was given.
Case parse_case_as_run(std::string_view id, std::string_view as_run_shapes);

}  // namespace bcast
