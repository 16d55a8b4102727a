#pragma once

// The single conditions that a defect's condition is put together from.

#include <bitset>
#include <map>

#include "defects/evidence.hpp"

namespace bcast {

constexpr size_t most_sampled_rows = 2048;

/// One bit for each row of a sample.
using SampleBits = std::bitset<most_sampled_rows>;

struct Literal {
    Condition condition;
    double cost;                      ///< 1 for a plain one. More for one that is hard to read, or likely to be chance.
    std::array<SampleBits, 2> holds;  ///< With the operands in order, and with the first two swapped.
};

double cost_of(const Condition& condition);

/// The conditions that hold for one row, on a sample of rows.
class Literals {
public:
    /// The first `wanted` rows of the sample are those to cover.
    Literals(const Evidence& evidence, const Rows& sample, size_t wanted, Row anchor, bool either_order);

    const std::vector<Literal>& simple() const { return simple_; }

    /// For each word with many values, such as the op, the list of those that are worth keeping among `rows`.
    std::vector<Literal> lists_for(const SampleBits& rows) const;

private:
    struct Values {
        size_t property;
        std::map<Evidence::Code, std::array<SampleBits, 2>> rows;
    };

    Literal literal(const Values& values, Relation relation, const std::vector<Evidence::Code>& codes) const;
    void add_simple(const Values& values);

    const Evidence& evidence_;
    Row anchor_;
    SampleBits wanted_;
    std::vector<Literal> simple_;
    std::vector<Values> words_;
};

}  // namespace bcast
