#include "store/result_table.hpp"

namespace bcast {

void ResultTable::add(const Result& result) {
    cases_.add(result.id, result.as_run);
    const Outcome& outcome = result.outcome;
    ++counts_[static_cast<size_t>(outcome.status)];
    const std::string message = message_class(outcome);
    if (!row_kinds_.empty()) {
        const Kind& last = kinds_[row_kinds_.back()];
        if (last.status == outcome.status && last.message == message && last.kernel == outcome.kernel &&
            last.suite == result.suite) {
            return row_kinds_.push_back(row_kinds_.back());
        }
    }
    row_kinds_.push_back(kind_texts_.number_of(std::string(info(outcome.status).name) + '\n' + message + '\n' +
                                               outcome.kernel + '\n' + result.suite));
    if (row_kinds_.back() == kinds_.size()) kinds_.push_back({outcome.status, message, outcome.kernel, result.suite});
}

uint64_t ResultTable::checked() const {
    uint64_t count = 0;
    for (const StatusInfo& each : status_table) count += is_checked(each.status) ? count_of(counts_, each.status) : 0;
    return count;
}

}  // namespace bcast
