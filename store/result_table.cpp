#include "store/result_table.hpp"

#include "semantics/cause.hpp"
#include "support/text.hpp"

namespace bcast {

void ResultTable::add(const Result& result) {
    cases_.add(result.id, result.as_run);
    const Outcome& outcome = result.outcome;
    ++counts_[static_cast<size_t>(outcome.status)];
    const auto is_like_last = [&](const Result& last) {
        return last.outcome.status == outcome.status && last.outcome.cause == outcome.cause &&
               last.outcome.kernel == outcome.kernel && last.outcome.detail == outcome.detail &&
               last.suite == result.suite && last.defect == result.defect;
    };
    if (!row_kinds_.empty() && is_like_last(last_)) return row_kinds_.push_back(row_kinds_.back());
    last_ = result;
    Kind kind{outcome.status, message_class(outcome),   outcome.kernel,
              result.suite,   cause_key(outcome.cause), result.defect};
    row_kinds_.push_back(kind_texts_.number_of(join(
        {std::string(info(kind.status).name), kind.message, kind.kernel, kind.suite, kind.cause, kind.defect}, "\n")));
    if (row_kinds_.back() == kinds_.size()) kinds_.push_back(std::move(kind));
}

uint64_t ResultTable::checked() const {
    uint64_t count = 0;
    for (const StatusInfo& each : status_table) count += is_checked(each.status) ? count_of(counts_, each.status) : 0;
    return count;
}

}  // namespace bcast
