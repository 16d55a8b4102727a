#pragma once

// The generated half of an expected file: what each case did when it was blessed, by its id.

#include <map>
#include <set>

#include "defects/defect.hpp"
#include "gate/status_set.hpp"
#include "support/files.hpp"
#include "support/interner.hpp"

namespace bcast {

/// Recorded for a case that was seen to fail for several causes.
constexpr std::string_view any_cause = "any";

struct Recorded {
    StatusSet statuses = only(Status::pass);
    std::string cause = {};
    std::string defect = {};

    bool varies() const { return cause == any_cause; }
    auto operator<=>(const Recorded&) const = default;
};

/// Cases repeat few setups and few operand lists in many pairs, and neighbours mostly fare alike. So each setup has
/// runs of numbered operand lists, and a quarter of a million cases take little room and no time to load.
class Record {
public:
    /// Throws InputError.
    static Record load(const Path& file);

    const Recorded* find(std::string_view id) const;
    void for_each(const std::function<void(const std::string& id, const Recorded&)>& visit) const;
    /// For each defect's id, how many cases it has.
    std::map<std::string, uint64_t> counts() const;

    /// As they were generated, with their twins and figures.
    std::vector<Defect> defects;

private:
    struct Run {
        uint32_t first;
        uint32_t count;
        uint32_t outcome;
    };

    void read_line(std::string_view line);

    Interner operands_;
    Interner setups_;
    std::vector<std::vector<Run>> runs_;  ///< By setup, ascending.
    std::vector<Recorded> outcomes_;
};

class RecordWriter {
public:
    /// A later outcome of a case replaces an earlier.
    void set(std::string_view id, const Recorded& outcome);

    std::map<std::string, uint64_t> counts() const;

    /// The file's bytes, which depend on nothing but the content.
    std::string bytes(const std::vector<Defect>& defects) const;

private:
    Interner operands_;
    std::map<std::string, std::map<uint32_t, const Recorded*>> cases_;  ///< By setup and operand list.
    std::set<Recorded> outcomes_;
};

}  // namespace bcast
