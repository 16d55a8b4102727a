#include "gate/status_set.hpp"

#include "support/error.hpp"
#include "support/text.hpp"

namespace bcast {

std::string statuses_text(StatusSet statuses) {
    std::vector<std::string> names;
    for (const StatusInfo& each : status_table) {
        if (allows(statuses, each.status)) names.emplace_back(each.name);
    }
    return join(names, " or ");
}

StatusSet parse_statuses(std::string_view text) {
    StatusSet statuses = 0;
    const std::string words = replace_all(lower(text), "\t", " ");
    for (const std::string_view word : split(words, ' ')) {
        if (!word.empty() && word != "or") statuses |= only(require_named(status_table, "status", word).status);
    }
    if (statuses == 0) throw InputError("no status before the colon");
    return statuses;
}

}  // namespace bcast
