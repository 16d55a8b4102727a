#pragma once

#include <array>
#include <functional>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "semantics/case.hpp"

namespace bcast {

/// A property's value. It is absent, and meets no condition, where the case lacks the operand or axis in question.
using Value = std::variant<std::monostate, int64_t, std::string>;

/// A case with what many properties need worked out once.
struct Facts {
    explicit Facts(const Case& described);

    /// Of one of the case's own operands.
    const Shape& pattern_of(const Operand& operand) const {
        return pattern.empty() ? operand.shape : pattern[&operand - item.operands.data()];
    }

    const Case& item;
    bool compatible;
    Shape output;                ///< For incompatible shapes, the first extent other than 1 on each axis.
    std::vector<Shape> pattern;  ///< For an op that is not elementwise, the operands' shapes as if it were.
    /// The set of stretched operands on each axis, innermost first, once axes of extent 1 are dropped and adjacent
    /// axes with equal sets are merged.
    std::vector<unsigned> merged;
};

/// The patterns of stretching that engines have fast paths for.
inline constexpr std::array<std::string_view, 6> operand_kinds{"single",         "full",           "per-channel",
                                                               "innermost-only", "outermost-only", "mixed"};
std::string_view kind_of(const Operand& operand, const Facts& facts);

enum class PropertyKind : uint8_t { flag, number, word };

/// Results repeat few setups and few operand lists in many pairs, so properties are worked out once for each half.
enum class Half : uint8_t {
    setup,     ///< Op, types and keys.
    operands,  ///< Shapes and sources.
    both,
};

struct Property {
    std::string name;  ///< For a flag, the phrase that says it holds.
    PropertyKind kind;
    Half half;
    std::function<Value(const Facts&)> of;
    std::string denial = {};              ///< For a flag, the phrase that says it does not.
    std::vector<std::string> words = {};  ///< Every value of a word, where they can be listed.
};

using PropertyPointer = std::shared_ptr<const Property>;

/// The vocabulary of rules. Of two properties that explain results equally well, the earlier is chosen.
const std::vector<PropertyPointer>& vocabulary();

/// Words that rules may use and that `explain` does not mine with.
const std::vector<PropertyPointer>& further_words();

/// The id itself.
const PropertyPointer& case_property();

/// A key of imported cases that bcast does not know.
PropertyPointer foreign_key_property(const std::string& key);

}  // namespace bcast
