#pragma once

#include <unordered_set>

#include "generators/case_stream.hpp"
#include "semantics/result.hpp"
#include "support/dice.hpp"

namespace bcast {

/// Draws cases from all that an id can say. Some are made from those that showed something new.
class Hunter {
public:
    /// Whether a case is not worth drawing, since its outcome is known.
    using IsSpent = std::function<bool(const Case&, const std::string& id)>;

    Hunter(uint64_t seed, IsSpent is_spent) : dice_(seed), is_spent_(std::move(is_spent)) {}

    /// Cases that it has not given before, op by op.
    std::vector<Case> draw(size_t count);

    void learn(const Result& result);

private:
    struct Lead {
        Case item;
        int draws_left;
    };

    std::optional<Case> next();

    Dice dice_;
    IsSpent is_spent_;
    HashSet given_;
    HashSet shown_;
    std::vector<Lead> leads_;
    std::unordered_set<uint64_t> lacking_;  ///< Ops with their types, which the engine has declined.
};

/// A case whose every dimension is drawn. Nothing if they do not go together.
std::optional<Case> any_case(Dice& dice);

}  // namespace bcast
