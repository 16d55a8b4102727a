#pragma once

#include "semantics/comparison.hpp"
#include "semantics/description.hpp"

namespace bcast {

/// What a worker's description says of how its engine is judged.
Type precision_in(const Description& description);
OutputLimits limits_in(const Description& description);

/// A failing case with its data, for programs that show it without bcast.
class Staging {
public:
    /// `description` is the worker's own, which says how its engine is fed and judged.
    Staging(const std::string& id, Outcome failure, size_t min_rank, const Description& description);
    Staging(const Staging&) = delete;
    Staging& operator=(const Staging&) = delete;

    const Case& item() const { return series_.item(); }

    /// An input as the engine takes it: in f32 and with two axes, if it has nothing else.
    Tensor as_fed(const Tensor& input) const;

    std::string id;
    Outcome outcome;
    OutputLimits limits;
    std::vector<Trial> trials;  ///< Those that ran on the same net as the one that failed, up to that one.

private:
    TrialSeries series_;
};

}  // namespace bcast
