#pragma once

#include <optional>
#include <vector>

#include "semantics/result.hpp"

namespace bcast {

/// What one target makes of one broadcasting node, at all the extents tried.
struct NodeVerdict {
    Outcome outcome = {};
    bool is_in_place = false;    ///< The failure showed in the model, and not only in the node's case.
    bool by_case_alone = false;  ///< It could not be judged in the model.
    std::string unchecked = {};  ///< Why it was not judged at all, at some extents.
    bool lacked_memory = false;  ///< That is the only reason.
    std::string case_id = {};    ///< A case that fails too.
    std::string rerun = {};
    std::string defect = {};
    std::string title = {};
    bool is_known = false;                   ///< An expected file has the defect.
    std::vector<std::string> right_on = {};  ///< Other releases and devices, by their expected files.
};

struct NodeName {
    std::string op;
    std::string name;
    bool broadcasts = true;
};

/// What went wrong with the model as a whole.
struct WholeFailure {
    Outcome outcome;
    std::optional<NodeName> first_at = {};
    std::string extents = {};
    bool has_seeded_integers = false;
};

struct ScannedTarget {
    std::string name;
    std::string unavailable = {};  ///< Why it ran nothing, if so.
    std::vector<NodeVerdict> nodes = {};
    std::optional<WholeFailure> whole = {};  ///< Also for a model that was not tried.
    size_t cases = 0;
    size_t overruled = 0;  ///< Cases that fail in a way that their nodes were seen not to.
};

/// Two targets that both run the model, and give other results.
struct Parting {
    std::string one;
    std::string other;
    std::optional<NodeName> first_at;
    bool may_be_rounding = false;
};

struct ScannedModel {
    std::string name;
    std::vector<NodeName> nodes = {};
    std::vector<std::string> notes = {};
    std::vector<ScannedTarget> targets = {};
    std::vector<Parting> partings = {};
    std::string agrees_with = {};  ///< A second target, which only ran the whole model.
};

/// A few lines for each target.
std::string summary_text(const ScannedModel& model);
std::string scan_report(const ScannedModel& model);

/// A node that `--fix` changed, or could not mend if `how` is empty.
struct Mending {
    NodeName node;
    std::string how;
};

std::string mending_report(const std::vector<Mending>& mendings);

}  // namespace bcast
