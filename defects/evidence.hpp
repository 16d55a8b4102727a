#pragma once

#include <unordered_map>

#include "rules/case_table.hpp"
#include "semantics/result.hpp"

namespace bcast {

/// 0 or 1 for each row. Bytes are several times quicker to scan than bits.
using RowFlags = std::vector<uint8_t>;

/// Every case whose outcome is known, from the suites and from experiments, with the value of each word of rules.
class Evidence {
public:
    /// What many rows have in common.
    struct Kind {
        Status status;
        std::string cause;  ///< Its key.
    };

    /// A property's value as a number. Words are numbered.
    using Code = int32_t;
    static constexpr Code absent = INT32_MIN;

    Evidence();

    /// The id has the shapes that the engine is given. A case that is there already keeps its row.
    Row add(std::string_view id, Status status, const std::string& cause);
    std::optional<Row> find(std::string_view id) const;

    Row size() const { return static_cast<Row>(rows_.size()); }
    std::string id(Row row) const;
    Case case_at(Row row) const;
    uint32_t kind_number(Row row) const { return rows_[row].kind; }
    const Kind& kind(Row row) const { return kinds_[rows_[row].kind]; }
    const std::vector<Kind>& kinds() const { return kinds_; }

    const std::vector<PropertyPointer>& properties() const { return properties_; }
    /// With `swapped`, as if the first two operands had changed places.
    Code code(size_t property, Row row, bool swapped = false) const {
        const Entry& entry = rows_[row];
        return columns_[property][is_of_setup_[property] ? entry.setup
                                  : swapped              ? swapped_[entry.operands]
                                                         : entry.operands];
    }

    /// Where some rows have their codes: their setups, their operand lists, and those lists swapped.
    using Places = std::array<std::vector<uint32_t>, 3>;
    Places places_of(const Rows& rows) const;
    /// `code` for each of those rows, many times faster.
    void codes(size_t property, const Places& places, bool swapped, std::vector<Code>& into) const;

    Value value_of(size_t property, Code code) const;

    /// For each row, whether a rule holds.
    RowFlags holds(const Rule& rule) const;

private:
    struct Entry {
        uint32_t setup;
        uint32_t operands;
        uint32_t kind;
    };

    void describe(const Case& item, bool setup);
    uint32_t operands_entry(const Case& item);
    void keep_meeting(const Condition& condition, size_t property, std::vector<uint8_t>& entries) const;
    std::array<std::vector<uint8_t>, 2> entries_meeting(const Conjunction& conditions) const;

    std::vector<PropertyPointer> properties_;
    std::vector<bool> is_of_setup_;
    std::vector<std::vector<Code>> columns_;  ///< By property, then by setup or operand list.
    Interner words_;
    Interner setups_;
    std::vector<char> setup_rules_;
    Interner operand_lists_;
    std::vector<uint32_t> swapped_;
    std::unordered_map<uint32_t, uint32_t> later_;  ///< The operand list that `then` gives.
    Interner kind_texts_;
    std::vector<Kind> kinds_;
    std::vector<Entry> rows_;
    std::string ids_;
    std::vector<size_t> id_ends_;
    std::unordered_map<uint64_t, Row> rows_by_hash_;
};

}  // namespace bcast
