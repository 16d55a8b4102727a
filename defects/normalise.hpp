#pragma once

#include "defects/lab.hpp"

namespace bcast {

/// Whether a failure of one kind may be of the same defect as one of another. A wrong value that the values do not
/// explain may be anything but lost precision, which they always show.
bool may_be_same_defect(const Evidence::Kind& one, const Evidence::Kind& other);

/// Moves failures, step by step, to the simplest case that fails for the same cause: their witness.
class Normaliser {
public:
    Normaliser(const Evidence& evidence, Lab& lab) : evidence_(evidence), lab_(lab) {}

    /// All advance together, with one set of experiments a step.
    void normalise(const Rows& failures);

    /// For each failure that was normalised or lay on the way, its witness.
    const std::map<Row, Row>& witnesses() const { return witnesses_; }

private:
    struct Walk;
    void advance(Walk& walk) const;
    bool has_controls(Walk& walk, const Case& next) const;

    const Evidence& evidence_;
    Lab& lab_;
    std::map<Row, Row> witnesses_;
};

}  // namespace bcast
