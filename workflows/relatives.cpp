#include "workflows/relatives.hpp"

#include <algorithm>

namespace bcast {

Relatives::Relatives(const Path& expected, const TargetName& target, bool with_siblings) {
    std::vector<TargetName> names = releases_in(expected, target);
    TargetName sibling{target.engine, target.release, target.version, "", ""};
    std::error_code absent;
    for (const auto& entry : std::filesystem::directory_iterator(expected / sibling.build(), absent)) {
        sibling.device = entry.path().stem().string();
        if (with_siblings && entry.path().extension() == ".txt" && sibling.device != target.device)
            names.push_back(sibling);
    }
    std::ranges::sort(names);
    for (const TargetName& name : names) baselines_.emplace_back(name, load_baseline(expected, name));
}

Relatives::Standing Relatives::standing_of(const Defect& defect, const Baseline& own) const {
    constexpr size_t most_compared = 20;
    std::vector<std::string> ids{defect.witness};
    own.record.for_each([&](const std::string& id, const Recorded& recorded) {
        if (recorded.defect == defect.id && ids.size() < most_compared) ids.push_back(id);
    });
    Standing standing;
    for (const auto& [name, baseline] : baselines_) {
        size_t recorded = 0;
        size_t passed = 0;
        size_t same = 0;
        for (const std::string& id : ids) {
            const Recorded* outcome = baseline.record.find(id);
            recorded += outcome != nullptr ? 1 : 0;
            passed += outcome != nullptr && outcome->statuses == only(Status::pass) ? 1 : 0;
            same += outcome != nullptr && outcome->defect == defect.id ? 1 : 0;
        }
        if (same > 0) standing.bad.push_back(name);
        if (recorded > 0 && passed == recorded) standing.right.push_back(name);
    }
    return standing;
}

}  // namespace bcast
