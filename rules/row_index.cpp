#include "rules/row_index.hpp"

#include <algorithm>

#include "support/hash.hpp"

namespace bcast {
namespace {

uint32_t short_hash(std::string_view id) {
    return static_cast<uint32_t>(hash_text(id));
}

}  // namespace

std::optional<Row> RowIndex::find(std::string_view id, Row likely) const {
    return likely < cases_.size() && cases_.id(likely) == id ? likely : find(id);
}

std::optional<Row> RowIndex::find(std::string_view id) const {
    if (rows_by_hash_.empty()) {
        rows_by_hash_.reserve(cases_.size());
        for (Row row = 0; row < cases_.size(); ++row) rows_by_hash_.emplace_back(short_hash(cases_.id(row)), row);
        std::ranges::sort(rows_by_hash_);
    }
    const uint32_t hash = short_hash(id);
    auto entry = std::lower_bound(rows_by_hash_.begin(), rows_by_hash_.end(), std::pair(hash, Row{0}));
    for (; entry != rows_by_hash_.end() && entry->first == hash; ++entry) {
        if (cases_.id(entry->second) == id) return entry->second;
    }
    return std::nullopt;
}

}  // namespace bcast
