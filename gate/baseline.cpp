#include "gate/baseline.hpp"

#include <algorithm>

namespace bcast {
namespace {

std::optional<TargetName> holder_of(const Path& folder, const TargetName& target) {
    std::error_code error;
    if (exists(folder / expected_file_of(target), error)) return target;
    std::vector<TargetName> releases = releases_in(folder, target);
    std::erase_if(releases, [&](const TargetName& other) { return other.release > target.release; });
    return releases.empty() ? std::nullopt : std::optional(releases.back());
}

}  // namespace

std::vector<Defect> Baseline::defects() const {
    std::vector<Defect> all;
    for (const Entry& entry : expected.entries) {
        Defect& defect = all.emplace_back(entry.defect);
        defect.shown = {defect.status, "", "", defect.causes.empty() ? "" : defect.causes.front()};
        for (const Defect& generated : record.defects) {
            if (generated.id != defect.id) continue;
            if (generated.witness == defect.witness) defect.shown = generated.shown, defect.twins = generated.twins;
            if (to_text(generated.when) == to_text(defect.when)) defect.fresh = generated.fresh;
        }
    }
    return all;
}

Path expected_file_of(const TargetName& target) {
    return target.text() + ".txt";
}

std::vector<TargetName> releases_in(const Path& folder, const TargetName& target) {
    std::vector<TargetName> releases;
    std::error_code error;
    for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
        const std::string name = entry.path().filename().string();
        const std::string prefix = target.engine + "-";
        if (!name.starts_with(prefix) || name.find_first_not_of("0123456789.", prefix.size()) != std::string::npos)
            continue;
        const TargetName other = TargetName::parse(name + "/" + target.device);
        if (!other.release.empty() && exists(folder / expected_file_of(other), error)) releases.push_back(other);
    }
    std::ranges::sort(releases);
    return releases;
}

Baseline load_baseline(const Path& folder, const TargetName& target) {
    const auto holder = holder_of(folder, target);
    if (!holder) return {{}, folder};
    const Path file = folder / expected_file_of(*holder);
    Baseline baseline{parse_expected(read_text(file), file.string()), folder, expected_file_of(*holder).string(),
                      *holder != target};
    if (!baseline.expected.record.empty())
        baseline.record = Record::load(file_behind(file).replace_filename(baseline.expected.record));
    return baseline;
}

}  // namespace bcast
