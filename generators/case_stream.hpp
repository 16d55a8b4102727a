#pragma once

#include "generators/suite.hpp"

namespace bcast {

struct Shard {
    uint64_t number = 1;
    uint64_t count = 1;

    /// "2/8"
    static Shard parse(std::string_view text);
    bool operator==(const Shard&) const = default;
};

/// Which cases to run.
struct Selection {
    std::vector<Suite> suites;
    std::optional<Rule> filter = {};
    Shard shard = {};
    const Op* op = nullptr;  ///< If set, only this op's cases.
};

/// A suite of the cases that were asked for by id.
Suite loose_suite(std::vector<Case> cases);

struct SelectedCase {
    Case item;
    std::string id;
    const Suite* suite;
};

/// Remembers 64-bit hashes in half the memory of a standard set.
class HashSet {
public:
    /// Whether it was new.
    bool insert(uint64_t hash);

private:
    std::vector<uint64_t> slots_ = std::vector<uint64_t>(1024);
    size_t size_ = 0;
};

/// The selected cases, one at a time: suite by suite, within a suite op by op, and none of them twice. Cases that
/// were asked for by id keep their order.
class CaseStream {
public:
    /// The filter sees shapes as an engine of that `min_rank` is given them.
    explicit CaseStream(const Selection& selection, size_t min_rank = 0);

    std::optional<SelectedCase> next();

private:
    bool next_part();
    std::optional<SelectedCase> next_in_part();

    const Selection& selection_;
    size_t min_rank_;
    size_t suite_ = 0;
    size_t ops_begun_ = 0;
    std::vector<const Case*> listed_;
    std::vector<CaseSpace> spaces_;
    size_t next_listed_ = 0;
    size_t space_ = 0;
    uint64_t index_ = 0;
    uint64_t space_size_ = 0;
    uint64_t selected_ = 0;
    HashSet seen_;
};

}  // namespace bcast
