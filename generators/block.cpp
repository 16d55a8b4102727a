#include "generators/block.hpp"

#include <algorithm>
#include <cmath>

#include "semantics/case_id.hpp"
#include "semantics/well_formed.hpp"
#include "support/hash.hpp"
#include "support/text.hpp"

namespace bcast {

CaseSpace::CaseSpace(const Block& block, const Op& op, size_t operands)
    : block_(&block),
      op_(&op),
      operands_(operands),
      seed_(mix(mix(hash_text(block.name), hash_text(op.name)), operands)) {
    if (block.types.empty()) types_.push_back(op.main_type());
    std::ranges::copy_if(block.types, std::back_inserter(types_), [&](Type type) { return contains(op.types, type); });
    std::ranges::copy_if(block.source_lists, std::back_inserter(source_lists_),
                         [&](const auto& sources) { return sources.size() == operands; });
    if (block.any_source.empty() && block.source_lists.empty()) {
        auto& usual = source_lists_.emplace_back();
        for (size_t i = 0; i < operands; ++i) usual.push_back({usual_source(op, i)});
    }
    if (!block.outputs.empty()) {
        pairwise_.emplace(block, op, operands, types_, seed_);
        return;
    }
    const double all_shapes = block.shapes.size(operands);
    sampled_ = block.sample > 0 && static_cast<double>(block.sample) < all_shapes;
    shape_choices_ = sampled_ ? static_cast<double>(block.sample) : all_shapes;
}

double CaseSpace::source_choices() const {
    return static_cast<double>(source_lists_.size()) +
           std::pow(static_cast<double>(block_->any_source.size()), static_cast<double>(operands_));
}

double CaseSpace::size() const {
    if (pairwise_) return static_cast<double>(pairwise_->size());
    double count = shape_choices_ * source_choices() *
                   static_cast<double>(types_.size() * std::max<size_t>(1, block_->second_types.size()));
    for (const auto& [name, values] : block_->keys) count *= static_cast<double>(values.size());
    return block_->draws > 0 && count > 0 ? static_cast<double>(block_->draws) : count;
}

void CaseSpace::set_sources(Case& item, uint64_t choice) const {
    if (choice < source_lists_.size()) {
        for (size_t i = 0; i < operands_; ++i) item.operands[i].set_origin(source_lists_[choice][i]);
        return;
    }
    choice -= source_lists_.size();
    for (Operand& operand : item.operands) {
        operand.set_origin(block_->any_source[choice % block_->any_source.size()]);
        choice /= block_->any_source.size();
    }
}

void CaseSpace::set_other_shapes(Case& item, uint64_t seed) const {
    ShapeFamily same_rank = block_->shapes;
    std::vector<std::string> shapes;
    for (const Operand& operand : item.operands) {
        same_rank.ranks = {operand.shape.size()};
        const bool fixed = operand.source == Source::constant;
        shapes.push_back(to_text(fixed ? operand.shape : same_rank.drawn(operands_, seed)[shapes.size()]));
    }
    item.set_key("then", join(shapes, "_"));
}

std::optional<Case> CaseSpace::at(uint64_t index) const {
    std::optional<Case> item = pairwise_ ? pairwise_->at(index) : product_at(index);
    if (item && block_->filter && !block_->filter->matches(*item, to_id(*item))) return std::nullopt;
    return item;
}

std::optional<Case> CaseSpace::product_at(uint64_t index) const {
    // A drawn dimension is seeded by its own name, so that adding another leaves it as it was.
    const bool drawn = block_->draws > 0;
    const auto seed_of = [&, index](std::string_view dimension) {
        return mix(mix(seed_, index), hash_text(dimension));
    };
    const auto choose = [&](std::string_view dimension, uint64_t count) {
        if (drawn) return seed_of(dimension) % count;
        const uint64_t digit = index % count;
        index /= count;
        return digit;
    };
    const uint64_t shape_choice = drawn ? seed_of("shapes") : choose("shapes", static_cast<uint64_t>(shape_choices_));
    std::vector<Shape> shapes = drawn || sampled_ ? block_->shapes.drawn(operands_, mix(seed_, shape_choice))
                                                  : block_->shapes.at(operands_, shape_choice);
    if (block_->shapes.listed.empty()) shapes = fitted(*op_, std::move(shapes), mix(seed_, shape_choice));
    const uint64_t source_choice = choose("sources", static_cast<uint64_t>(source_choices()));
    Case item = make_case(*op_, types_[choose("types", types_.size())], shapes);
    set_sources(item, source_choice);
    if (!block_->second_types.empty())
        item.operands.back().type = block_->second_types[choose("second_types", block_->second_types.size())];
    for (const auto& [name, values] : block_->keys) {
        const std::string& value = values[choose(name, values.size())];
        if (name == "then" && value == other_shapes) {
            set_other_shapes(item, mix(~seed_, shape_choice));
        } else {
            item.set_key(name, value);
        }
    }
    for (const Shape& shape : shapes) require_within_limits(shape);
    if (item.output_shape().has_value() == block_->invalid || !flaw_of(item).empty()) return std::nullopt;
    if (!block_->keeps_undefined && !why_undefined(item).empty()) return std::nullopt;
    return item;
}

std::vector<CaseSpace> spaces_of(const Block& block, const Op& op) {
    std::vector<CaseSpace> spaces;
    if (!std::ranges::contains(block.ops, &op)) return spaces;
    for (const size_t count : block.operand_counts.empty() ? std::vector{op.usual_operands()} : block.operand_counts) {
        if (count >= op.min_operands() && count <= op.most_operands()) spaces.emplace_back(block, op, count);
    }
    return spaces;
}

double size_of(const Block& block) {
    double size = 0;
    for (const Op& op : op_table()) {
        for (const CaseSpace& space : spaces_of(block, op)) size += space.size();
    }
    return size;
}

bool is_barren(const Block& block) {
    uint64_t patience = 1'000'000;
    for (const Op& op : op_table()) {
        for (const CaseSpace& space : spaces_of(block, op)) {
            for (uint64_t index = 0; index < static_cast<uint64_t>(space.size()); ++index) {
                if (space.at(index) || --patience == 0) return false;
            }
        }
    }
    return true;
}

}  // namespace bcast
