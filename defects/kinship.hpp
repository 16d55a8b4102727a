#pragma once

#include "defects/group.hpp"

namespace bcast {

/// Whether a cause is so particular that the failures with it are one defect: a message, or the type that came out.
bool is_telling(const Evidence::Kind& kind);

/// Whether `second` is of the same defect as `first`. If so, with the rule for both. `learn_joint` finds such a rule,
/// which is slow; it is called only if `may_learn`.
std::optional<Learned> joint_rule(const Evidence& evidence, const Group& first, const Group& second, bool may_learn,
                                  const std::function<Learned()>& learn_joint);

}  // namespace bcast
