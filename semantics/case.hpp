#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "semantics/op.hpp"

namespace bcast {

/// Where an operand's values come from.
enum class Source : uint8_t { input, constant, same, conv, matmul, batchnorm, layernorm, mean, l2 };

struct SourceInfo {
    Source source;
    std::string_view name;
    size_t min_rank;
};

std::span<const SourceInfo> source_table();
const SourceInfo& info(Source source);

/// Whether another node computes the operand.
inline bool is_neighbour(Source source) {
    return source > Source::same;
}

/// Whether that node rounds, so that the operand is known only approximately.
inline bool is_normalisation(Source source) {
    return source >= Source::layernorm;
}

/// A `key=value` part of a case id.
struct KeyInfo {
    std::string_view name;
    std::vector<std::string> values;  ///< The default first. A list of the default alone allows any other value.
};

const std::vector<KeyInfo>& key_table();

struct Operand {
    Source source = Source::input;
    Type type = Type::f32;
    Shape shape;
    std::string foreign_type = {};  ///< In imported results, the name of a type that bcast lacks.

    std::string_view type_name() const { return foreign_type.empty() ? info(type).name : foreign_type; }
};

struct Case {
    const Op* op = nullptr;
    std::vector<Operand> operands;
    std::map<std::string, std::string, std::less<>> keys;  ///< Those that differ from their default.

    /// The operand whose type is the case's: the first, or for a selection the one after the condition.
    const Operand& main_operand() const { return operands[op->form == Form::selection ? 1 : 0]; }
    Type type() const { return main_operand().type; }

    bool has(std::string_view name) const { return !keys.empty() && keys.contains(name); }
    std::string_view key(std::string_view name) const;
    int number(std::string_view name) const;
    void set_key(std::string_view name, std::string_view value);

    Broadcast rule() const { return has("rule") ? Broadcast::tile : op->rule; }
    /// Nothing if the shapes are incompatible, and the engine must refuse the case.
    std::optional<Shape> output_shape() const;

    size_t count(Source source) const;
    bool has_neighbours() const;
    bool has_mixed_types() const;
};

/// A case of `op` on runtime inputs.
Case make_case(const Op& op, Type type, const std::vector<Shape>& shapes);

/// The same case with the shapes that its `then` key names.
Case with_later_shapes(const Case& first);

/// The case that an engine is really given whose own API pads shapes to `min_rank` with trailing 1s.
Case as_run(Case asked, size_t min_rank);

/// Operands and output together.
int64_t total_bytes(const Case& item);

/// The cases that tell a refusal of these shapes from a refusal of the op and type, in the order to try them.
std::vector<Case> controls_for(const Case& refused);

/// 'a', 'b', ...
inline char operand_letter(size_t position) {
    return static_cast<char>('a' + position);
}

}  // namespace bcast
