#pragma once

#include <optional>

#include "semantics/case.hpp"
#include "semantics/graph.hpp"
#include "semantics/reference.hpp"
#include "semantics/tolerance.hpp"

namespace bcast {

/// One run of a case: a graph with its data, and what must come out.
struct Trial {
    const Case* item = nullptr;
    Graph graph;
    std::optional<Computation> expected;  ///< Nothing if the engine must refuse.
    Tolerance tolerance;
    std::optional<Computation> subject = {};  ///< What the node under test computes, if another follows it.
    std::vector<Tensor> operands = {};        ///< Of the node under test.
    bool is_traceable = true;                 ///< Each element of the output comes from one element of each operand.
};

/// The runs that make up a case. They share a net for as long as their constants are the same.
class TrialSeries {
public:
    /// `item` has the shapes that the engine is given, and `id` names the case that was asked for. An engine that
    /// computes in a narrower type by design gives it as `precision`.
    TrialSeries(Case item, std::string_view id, Type precision = Type::f64);

    const Case& item() const { return item_; }
    int size() const { return rounds_ * runs_; }
    /// The trial refers to this series, which must stay where it is.
    Trial operator[](int index) const;

private:
    Case item_;
    std::optional<Case> later_;
    uint64_t seed_;
    Type precision_;
    int rounds_;
    int runs_;
};

bool have_same_constants(const Graph& one, const Graph& other);

}  // namespace bcast
