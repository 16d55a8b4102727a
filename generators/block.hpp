#pragma once

#include "generators/pairwise.hpp"
#include "generators/shape_family.hpp"
#include "rules/rule.hpp"

namespace bcast {

constexpr int64_t max_suite_cases = 1'000'000'000;

/// One `[[cases]]` table of a suite: the product of its dimensions, or with `outputs` a covering of their pairs.
struct Block {
    std::string name;  ///< Seeds what is sampled.
    std::vector<const Op*> ops;
    std::vector<Type> types;             ///< If empty, each op's main type.
    std::vector<Type> second_types;      ///< If empty, types are not mixed.
    std::vector<size_t> operand_counts;  ///< If empty, each op's usual count.
    ShapeFamily shapes;
    std::vector<Shape> outputs;
    bool in_pairs = true;            ///< Otherwise a covering has each value, but not each pair.
    std::vector<Origin> any_source;  ///< Each operand takes each of these.
    std::vector<std::vector<Origin>> source_lists;
    std::vector<std::pair<std::string, std::vector<std::string>>> keys;
    bool invalid = false;  ///< Keep the incompatible shapes, and not the compatible ones.
    uint64_t sample = 0;   ///< If not 0, so many shape lists are drawn for each op and operand count.
    uint64_t draws = 0;    ///< If not 0, so many whole cases are drawn, each dimension by itself.
    std::optional<Rule> filter;
    bool keeps_undefined = false;  ///< Cases that ONNX does not define.
};

/// The value of `then` that stands for a second draw from the block's shapes.
constexpr std::string_view other_shapes = "other";

/// The cases of one block, op and operand count, by index.
class CaseSpace {
public:
    CaseSpace(const Block& block, const Op& op, size_t operands);

    /// An upper bound on the cases: some indices give none.
    double size() const;
    std::optional<Case> at(uint64_t index) const;

private:
    std::optional<Case> product_at(uint64_t index) const;
    double source_choices() const;
    void set_sources(Case& item, uint64_t choice) const;
    void set_other_shapes(Case& item, uint64_t seed) const;

    const Block* block_;
    const Op* op_;
    size_t operands_;
    uint64_t seed_;
    std::vector<Type> types_;
    std::vector<std::vector<Origin>> source_lists_;
    bool sampled_ = false;
    double shape_choices_ = 0;
    std::optional<Pairwise> pairwise_;
};

std::vector<CaseSpace> spaces_of(const Block& block, const Op& op);

/// An upper bound on its cases.
double size_of(const Block& block);

/// Whether it is known to give no case. A very large block is not searched to its end.
bool is_barren(const Block& block);

}  // namespace bcast
