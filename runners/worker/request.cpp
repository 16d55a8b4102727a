#include "runners/worker/request.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "runners/protocol/sharing.hpp"
#include "runners/worker/checker.hpp"
#include "semantics/case_id.hpp"
#include "support/error.hpp"
#include "support/hash.hpp"

namespace bcast {
namespace {

constexpr int64_t largest_shared_elements = 1 << 13;

/// Of the cases that are right in a shared net, one in so many runs alone too; or one a net, if nets are larger.
constexpr size_t audit_period = 32;

/// Sharing could hide a defect that depends on constants, neighbours or options.
bool may_share(const Engine& engine, const Case& item) {
    if (engine.traits.share < 2 || item.count(Source::input) != item.operands.size()) return false;
    if (!item.op->is_elementwise() || item.has_neighbours()) return false;
    if (std::ranges::any_of(item.keys, [](const auto& key) { return key.first != "fill" && key.first != "via"; }))
        return false;
    const auto shape = item.output_shape();
    return shape && element_count(*shape) > 0 && element_count(*shape) <= largest_shared_elements &&
           why_not_applicable(engine, item).empty() && engine.shares(item);
}

class Request {
public:
    Request(Engine& engine, size_t min_rank, Journal& journal)
        : engine_(engine),
          min_rank_(min_rank),
          journal_(journal),
          orders_(journal.take_orders()),
          cases_(orders_.size()) {}

    void run() {
        for (size_t index = 0; index < orders_.size() && can_go_on(); ++index) {
            if (index >= seated_until_) run_shared(is_joined(index + 1) ? named_net(index) : free_net(index));
            if (!cases_[index].done && can_go_on()) run_alone(index);
            cases_[index].series.reset();
        }
    }

private:
    struct Entry {
        std::unique_ptr<TrialSeries> series;  ///< Made on first need, since a process may end long before its request.
        bool done = false;
    };

    const TrialSeries& series(size_t index) {
        const std::string_view id = orders_[index].id;
        if (!cases_[index].series)
            cases_[index].series =
                std::make_unique<TrialSeries>(as_run(parse_case(id), min_rank_), id, engine_.traits.precision);
        return *cases_[index].series;
    }

    bool can_go_on() const { return sound_ && journal_.has_room_for(engine_.traits.share); }
    bool is_joined(size_t index) const {
        return index < orders_.size() && orders_[index].seating == Seating::previous_net;
    }

    std::vector<size_t> named_net(size_t first) {
        std::vector<size_t> net;
        for (seated_until_ = first; net.empty() || is_joined(seated_until_); ++seated_until_) {
            const Case& item = series(seated_until_).item();
            if (!may_share(engine_, item) || !fit_together(series(first).item(), item) ||
                net.size() == engine_.traits.share)
                throw InputError(fmt::format("{} cannot share that net on this target", orders_[seated_until_].id));
            net.push_back(seated_until_);
            cases_[seated_until_].done = true;
        }
        return net;
    }

    std::vector<size_t> free_net(size_t first) {
        const auto is_free = [&](size_t index) {
            return orders_[index].seating == Seating::any_net && may_share(engine_, series(index).item());
        };
        if (!is_free(first)) return {};
        std::vector<size_t> net;
        for (seated_until_ = first; seated_until_ < orders_.size() && net.size() < engine_.traits.share &&
                                    fit_together(series(first).item(), series(seated_until_).item());
             ++seated_until_) {
            if (is_free(seated_until_)) net.push_back(seated_until_);
        }
        return net;
    }

    /// A seeded share, and the first of each op.
    bool is_audited(size_t index) {
        const Op* op = series(index).item().op;
        return std::exchange(audited_op_, op) != op ||
               mix(hash_text(orders_[index].id), 1) % std::max(audit_period, engine_.traits.share) == 0;
    }

    void run_shared(const std::vector<size_t>& net) {
        if (net.size() < 2) return;
        std::vector<const TrialSeries*> members;
        members.reserve(net.size());
        for (const size_t index : net) members.push_back(&series(index));
        journal_.begin_net(net);
        const Checked whole = check_together(engine_, members, [&](size_t member, const Outcome& outcome) {
            const size_t index = net[member];
            const bool stands =
                orders_[index].seating == Seating::any_net && stands_when_shared(outcome.status) && !is_audited(index);
            journal_.record(member, outcome, !stands);
            cases_[index].done = cases_[index].done || stands;
        });
        if (whole.outcome.status != Status::pass) journal_.record_net_failure(whole.outcome);
        sound_ = whole.process_is_sound;
    }

    void run_alone(size_t index) {
        const TrialSeries& alone = series(index);
        journal_.begin_net({&index, 1});
        const Checked checked = check_alone(engine_, alone);
        journal_.record(0, checked.outcome);
        sound_ = checked.process_is_sound;
    }

    Engine& engine_;
    size_t min_rank_;
    Journal& journal_;
    std::vector<Order> orders_;
    std::vector<Entry> cases_;
    size_t seated_until_ = 0;  ///< The cases before it have had their turn in a shared net.
    const Op* audited_op_ = nullptr;
    bool sound_ = true;
};

}  // namespace

void check_request(Engine& engine, size_t min_rank, Journal& journal) {
    Request(engine, min_rank, journal).run();
}

}  // namespace bcast
