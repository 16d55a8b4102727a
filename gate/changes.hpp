#pragma once

// What changed between two sets of outcomes, in terms of defects. The gate, `diff` and `bless` all say it so.

#include <map>

#include "defects/inquiry.hpp"
#include "gate/severity.hpp"

namespace bcast {

struct DefectChange {
    enum class Kind : uint8_t {
        added,
        wider,
        changed,  ///< Some of its cases fail for another cause.
        narrower,
        fixed,
        replaced,  ///< It is gone, but its cases fail otherwise.
    };

    Kind kind;
    Defect defect;
    uint64_t cases = 0;  ///< That it gained or lost.
    bool worse = false;
    std::map<Status, uint64_t> others = {};  ///< What those cases did before it gained them, or do since it lost them.
    Row example = 0;
};

struct Changes {
    std::vector<DefectChange> defects;  ///< New ones first, and within a kind the worst.
    std::array<uint64_t, 5> cases{};    ///< By `Shift`.

    uint64_t count(Shift shift) const { return cases[static_cast<size_t>(shift)]; }
    bool is_worse() const { return count(Shift::broken) + count(Shift::worse) > 0; }
};

class ChangeTally {
public:
    /// `sizes` are the cases that each older defect had, compared or not.
    ChangeTally(const std::vector<Defect>& older, std::vector<uint64_t> sizes, const std::vector<Defect>& newer);

    void add(Row row, Shift shift, Status before, DefectNumber old_defect, Status after, DefectNumber new_defect);
    Changes finish() const;

private:
    const std::vector<Defect>& older_;
    std::vector<uint64_t> sizes_;
    const std::vector<Defect>& newer_;
    std::map<DefectNumber, DefectChange> lost_;
    std::map<DefectNumber, DefectChange> gained_;
    std::map<DefectNumber, DefectChange> changed_;
    std::vector<uint64_t> compared_;  ///< For each older defect.
    std::vector<bool> was_there_;     ///< For each newer defect, whether some of its cases failed so before.
    std::array<uint64_t, 5> cases_{};
};

}  // namespace bcast
