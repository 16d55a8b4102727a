#include "defects/group.hpp"

#include <algorithm>

#include "defects/variations.hpp"
#include "semantics/case_id.hpp"
#include "support/hash.hpp"

namespace bcast {

Label label_of_other(Status own, Status other) {
    if (is_left_out(other) || other == own) return Label::ignore;
    if (other == Status::pass || other == Status::claimed) return Label::avoid;
    if (is_missing_feature(own)) return is_right(other) || is_silently_wrong(other) ? Label::avoid : Label::ignore;
    if (is_missing_feature(other) || is_right(own)) return Label::ignore;
    return is_right(other) ? Label::avoid : Label::rather_avoid;
}

bool may_be_mirrored(const Evidence& evidence, const Group& group) {
    const Case witness = evidence.case_at(group.witness);
    if (witness.operands.size() < 2) return false;
    const auto mirror = evidence.find(to_id(with_first_two_swapped(witness)));
    return mirror && evidence.kind(*mirror).status == evidence.kind(group.witness).status;
}

std::vector<Case> fresh_cases(const Evidence& evidence, const Group& group, size_t count, uint64_t seed) {
    Rows inside;
    for (Row row = 0; row < group.held.size(); ++row) {
        if (group.held[row] && is_checked(evidence.kind(row).status)) inside.push_back(row);
    }
    std::vector<Case> cases;
    seed = mix(hash_text(evidence.id(group.witness)), seed);
    for (uint64_t draw = 0; cases.size() < count && draw < 4 * count; ++draw) {
        const Rows& bases = draw % 3 == 0 && !inside.empty() ? inside : group.owned;
        const Row base = draw % 8 == 7 ? group.witness : bases[mix(seed, 2 * draw) % bases.size()];
        auto varied = random_variation(evidence.case_at(base), mix(seed, 2 * draw + 1));
        if (varied && !evidence.find(to_id(*varied))) cases.push_back(std::move(*varied));
    }
    return cases;
}

}  // namespace bcast
