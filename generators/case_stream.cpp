#include "generators/case_stream.hpp"

#include <fmt/core.h>

#include <utility>

#include "semantics/case_id.hpp"
#include "support/error.hpp"
#include "support/hash.hpp"
#include "support/text.hpp"

namespace bcast {

Shard Shard::parse(std::string_view text) {
    const auto parts = split(text, '/');
    const int64_t number = parse_integer(parts.front()).value_or(0);
    const int64_t count = parse_integer(parts.back()).value_or(0);
    if (parts.size() != 2 || number < 1 || number > count) {
        throw InputError(fmt::format("bad shard '{}': expected I/N with I from 1 to N, as in 2/8", one_line(text, 40)));
    }
    return {static_cast<uint64_t>(number), static_cast<uint64_t>(count)};
}

Suite loose_suite(std::vector<Case> cases) {
    return {std::string(loose_cases), "", "", std::move(cases), {}};
}

bool HashSet::insert(uint64_t hash) {
    if (size_ * 4 > slots_.size() * 3) {
        size_ = 0;
        for (const uint64_t held : std::exchange(slots_, std::vector<uint64_t>(slots_.size() * 2))) {
            if (held != 0) insert(held);
        }
    }
    hash = std::max<uint64_t>(hash, 1);  // 0 marks a free slot.
    for (size_t slot = hash;; ++slot) {
        uint64_t& held = slots_[slot & (slots_.size() - 1)];
        if (held == hash) return false;
        if (held != 0) continue;
        held = hash;
        ++size_;
        return true;
    }
}

CaseStream::CaseStream(const Selection& selection, size_t min_rank) : selection_(selection), min_rank_(min_rank) {}

/// Moves on to the cases of the next op.
bool CaseStream::next_part() {
    if (ops_begun_ == op_table().size()) {
        ++suite_;
        ops_begun_ = 0;
    }
    if (suite_ >= selection_.suites.size()) return false;
    const Suite& suite = selection_.suites[suite_];
    const Op& op = op_table()[ops_begun_++];
    listed_.clear();
    spaces_.clear();
    next_listed_ = space_ = index_ = 0;
    seen_ = {};
    if (selection_.op != nullptr && selection_.op != &op) return true;
    const bool in_given_order = suite.name == loose_cases && selection_.op == nullptr;
    if (in_given_order) ops_begun_ = op_table().size();
    for (const Case& item : suite.listed) {
        if (in_given_order || item.op == &op) listed_.push_back(&item);
    }
    for (const Block& block : suite.blocks) {
        for (const CaseSpace& space : spaces_of(block, op)) spaces_.push_back(space);
    }
    return true;
}

std::optional<SelectedCase> CaseStream::next_in_part() {
    if (next_listed_ < listed_.size()) {
        const Case& item = *listed_[next_listed_++];
        return SelectedCase{item, to_id(item), &selection_.suites[suite_]};
    }
    for (; space_ < spaces_.size(); ++space_, index_ = 0) {
        const CaseSpace& space = spaces_[space_];
        if (index_ == 0) space_size_ = static_cast<uint64_t>(space.size());
        while (index_ < space_size_) {
            auto item = space.at(index_++);
            if (!item) continue;
            std::string id = to_id(*item);
            return SelectedCase{std::move(*item), std::move(id), &selection_.suites[suite_]};
        }
    }
    return std::nullopt;
}

std::optional<SelectedCase> CaseStream::next() {
    do {
        while (auto selected = next_in_part()) {
            const uint64_t hash = hash_text(selected->id);
            if (mix(hash, 0) % selected->suite->one_in != 0 || !seen_.insert(hash)) continue;
            if (selection_.filter && !selection_.filter->matches(as_run(selected->item, min_rank_), selected->id))
                continue;
            if (selected_++ % selection_.shard.count + 1 == selection_.shard.number) return selected;
        }
    } while (next_part());
    return std::nullopt;
}

}  // namespace bcast
