#include "generators/shape_family.hpp"

#include <algorithm>
#include <cmath>

#include "support/hash.hpp"

namespace bcast {
namespace {

size_t highest_rank(const ShapeFamily& family) {
    return *std::ranges::max_element(family.ranks);
}

const std::vector<int64_t>& choices_at(const ShapeFamily& family, size_t depth) {
    return family.extents[family.extents.size() - 1 - depth % family.extents.size()];
}

uint64_t pattern_count(const ShapeFamily& family) {
    uint64_t count = 0;
    for (const size_t rank : family.ranks) count += uint64_t{1} << rank;
    return count;
}

std::vector<const std::vector<Shape>*> listed_with(const ShapeFamily& family, size_t operands) {
    std::vector<const std::vector<Shape>*> lists;
    for (const auto& shapes : family.listed) {
        if (shapes.size() == operands) lists.push_back(&shapes);
    }
    return lists;
}

/// A rank and the set of axes, counted from the innermost, that have their full extent.
struct Pattern {
    size_t rank;
    uint64_t full;
};

/// `choose(n)` picks a number below n, and `pattern()` picks an operand's pattern.
template <class Choose, class ChoosePattern>
std::vector<Shape> build(const ShapeFamily& family, size_t operands, Choose choose, ChoosePattern choose_pattern) {
    if (!family.listed.empty()) {
        const auto lists = listed_with(family, operands);
        return *lists[choose(lists.size())];
    }
    std::vector<Shape> shapes(operands);
    Pattern pattern{};
    for (auto shape = shapes.rbegin(); shape != shapes.rend(); ++shape) {
        if (!family.equal || shape == shapes.rbegin()) pattern = choose_pattern();
        shape->resize(pattern.rank);
        for (size_t depth = 0; depth < pattern.rank; ++depth)
            (*shape)[pattern.rank - 1 - depth] = static_cast<int64_t>((pattern.full >> depth) & 1U);
    }
    const size_t depths = highest_rank(family);
    const size_t odd = family.mismatch ? choose(operands * std::max<size_t>(depths, 1)) : SIZE_MAX;
    for (size_t depth = 0; depth < depths; ++depth) {
        const auto& choices = choices_at(family, depth);
        const int64_t full = choices[choose(choices.size())];
        for (size_t i = 0; i < operands; ++i) {
            if (depth >= shapes[i].size()) continue;
            int64_t& extent = shapes[i][shapes[i].size() - 1 - depth];
            extent = extent == 0 ? 1 : odd != depth * operands + i ? full : std::max<int64_t>(full + 1, 2);
        }
    }
    return shapes;
}

}  // namespace

double ShapeFamily::size(size_t operands) const {
    if (!listed.empty()) return static_cast<double>(listed_with(*this, operands).size());
    double count = std::pow(static_cast<double>(pattern_count(*this)), equal ? 1.0 : static_cast<double>(operands));
    for (size_t depth = 0; depth < highest_rank(*this); ++depth)
        count *= static_cast<double>(choices_at(*this, depth).size());
    return mismatch ? count * static_cast<double>(operands * std::max<size_t>(highest_rank(*this), 1)) : count;
}

std::vector<Shape> ShapeFamily::at(size_t operands, uint64_t index) const {
    const auto choose = [&](uint64_t count) {
        const uint64_t digit = index % count;
        index /= count;
        return digit;
    };
    return build(*this, operands, choose, [&] {
        uint64_t full = choose(pattern_count(*this));
        auto rank = ranks.begin();
        for (; full >> *rank != 0; ++rank) full -= uint64_t{1} << *rank;
        return Pattern{*rank, full};
    });
}

std::vector<Shape> ShapeFamily::drawn(size_t operands, uint64_t seed) const {
    uint64_t draws = 0;
    const auto choose = [&](uint64_t count) { return mix(seed, draws++) % count; };
    // By rank first, or the many patterns of the highest rank would crowd out the rest.
    return build(*this, operands, choose, [&] {
        const size_t rank = ranks[choose(ranks.size())];
        return Pattern{rank, choose(uint64_t{1} << rank)};
    });
}

}  // namespace bcast
