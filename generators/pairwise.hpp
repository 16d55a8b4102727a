#pragma once

#include <optional>

#include "semantics/case.hpp"

namespace bcast {

struct Block;

/// For one op and operand count, a case for each pair of values of two dimensions that can go together. In each, the
/// shapes are drawn and all else is as plain as the pair allows, so that one refusal does not hide many pairs.
class Pairwise {
public:
    Pairwise(const Block& block, const Op& op, size_t operands, std::vector<Type> types, uint64_t seed);

    /// The pairs, of which some give no case.
    uint64_t size() const { return pairs_.back().end; }
    std::optional<Case> at(uint64_t index) const;

private:
    /// A value for each dimension, or `open`.
    using Choice = std::vector<size_t>;

    struct Pair {
        size_t first;
        size_t second;
        uint64_t end;  ///< Of its indices.
    };

    std::optional<Case> setup_for(const Choice& choice, uint64_t seed) const;
    bool set_shapes(Case& item, const Choice& choice, uint64_t seed) const;

    const Block* block_;
    const Op* op_;
    size_t operands_;
    std::vector<Type> types_;
    uint64_t seed_;
    std::vector<size_t> counts_;  ///< Of each dimension's values.
    std::vector<Pair> pairs_;
};

}  // namespace bcast
