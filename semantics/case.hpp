#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "semantics/op.hpp"
#include "semantics/source.hpp"

namespace bcast {

/// A `key=value` part of a case id.
struct KeyInfo {
    std::string_view name;
    std::vector<std::string> values;  ///< The default first. A list of the default alone allows any other value.
};

const std::vector<KeyInfo>& key_table();

/// Whether the graph and its data express a key, so that an engine need not know of it.
bool is_graph_key(std::string_view name);

struct Operand {
    Source source = Source::input;
    Type type = Type::f32;
    Shape shape;
    std::string foreign_type = {};  ///< In imported results, the name of a type that bcast lacks.
    Origin earlier = {};            ///< The nodes before `source`, if a chain computes it.

    Origin origin() const;
    void set_origin(const Origin& origin);
    /// Whether this is its source, or a node of its chain.
    bool is_from(Source other) const;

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
    /// Equal for cases in which the same shapes mean the same. An op that is not elementwise has a rule of its own.
    char rule_code() const;
    /// Nothing if the shapes are incompatible, and the engine must refuse the case.
    std::optional<Shape> output_shape() const;

    std::vector<Shape> shapes() const;
    size_t count(Source source) const;
    /// Whether the graph has more than the node under test.
    bool has_neighbours() const;
    bool has_mixed_types() const;
};

/// A slope, a scale or a target shape is usually a constant, and any other operand an input.
Source usual_source(const Op& op, size_t position);

/// The shapes of a case whose operands are stretched as these are. For an elementwise op, just these.
std::vector<Shape> fitted(const Op& op, std::vector<Shape> pattern, uint64_t seed);

/// A case of `op` on runtime inputs.
Case make_case(const Op& op, Type type, const std::vector<Shape>& shapes);

/// The same case with the shapes that its `then` key names.
Case with_later_shapes(const Case& first);

/// The case that an engine is really given whose own API pads shapes to `min_rank` with trailing 1s.
Case as_run(Case asked, size_t min_rank);

/// Operands and output together.
int64_t total_bytes(const Case& item);

/// 'a', 'b', ...
inline char operand_letter(size_t position) {
    return static_cast<char>('a' + position);
}

}  // namespace bcast
