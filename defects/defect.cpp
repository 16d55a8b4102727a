#include "defects/defect.hpp"

#include <algorithm>

namespace bcast {

bool Defect::admits(Status failure, std::string_view cause) const {
    return failure == status &&
           (!cause_matters(status) || causes.empty() || cause.empty() || std::ranges::contains(causes, cause));
}

const Defect* DefectList::find(std::string_view id) const {
    const auto found = std::ranges::find_if(defects, [&](const Defect& each) { return each.id == id; });
    return found == defects.end() ? nullptr : &*found;
}

int place_in_reports(Status status) {
    return status == Status::accepted_invalid ? 2 * static_cast<int>(Status::runtime_error) - 1
                                              : 2 * static_cast<int>(status);
}

bool comes_before(const Defect& one, const Defect& other) {
    return std::tuple(place_in_reports(one.status), other.cases, std::string_view(one.id)) <
           std::tuple(place_in_reports(other.status), one.cases, std::string_view(other.id));
}

}  // namespace bcast
