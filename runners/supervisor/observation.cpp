#include "runners/supervisor/observation.hpp"

#include <algorithm>

namespace bcast {
namespace {

class Observer {
public:
    Observer(WorkerProcess& worker, std::span<const std::string> ids, const ObservationPlan& plan)
        : worker_(worker),
          plan_(plan),
          seatings_(ids.size(), plan.share ? Seating::any_net : Seating::own_net),
          done_(ids.size()) {
        seen_.ids = ids;
        seen_.cases.resize(ids.size());
    }

    Observation run() {
        if (!plan_.first.empty()) run_named_nets();
        std::vector<size_t> cases;
        std::vector<Order> orders;
        for (size_t first = 0; first < done_.size() && !seen_.interrupted && hangs_ < plan_.most_hangs;) {
            cases.clear();
            orders.clear();
            for (size_t i = first; i < (plan_.isolate ? first + 1 : done_.size()); ++i) {
                if (done_[i]) continue;
                cases.push_back(i);
                orders.push_back({seen_.ids[i], seatings_[i]});
            }
            if (!cases.empty()) take(worker_.attempt(orders, plan_.largest_bytes), cases);
            while (first < done_.size() && done_[first]) ++first;
        }
        return std::move(seen_);
    }

private:
    void run_named_nets() {
        const auto position_of = [&](std::string_view id) -> size_t {
            return std::ranges::find(seen_.ids, id) - seen_.ids.begin();
        };
        const Company company =
            without(plan_.first, [&](const std::string& id) { return position_of(id) == done_.size(); });
        const std::vector<Order> orders = orders_for(company);
        std::vector<size_t> cases;
        cases.reserve(orders.size());
        for (const Order& order : orders) cases.push_back(position_of(order.id));
        if (!cases.empty()) take(worker_.attempt(orders, plan_.largest_bytes), cases);
    }

    /// A failure is never replaced by what the same case does later.
    void sight(size_t index, Outcome outcome) {
        auto& sighting = seen_.nets.back().cases.size() > 1 ? seen_.cases[index].shared : seen_.cases[index].alone;
        if (!sighting || is_right(sighting->outcome.status)) sighting = {std::move(outcome), seen_.nets.size() - 1};
    }

    void take_net(NetRun& run, std::span<const size_t> cases, size_t process_start) {
        Observation::SeenNet& net = seen_.nets.emplace_back(Observation::SeenNet{{}, process_start});
        net.cases.reserve(run.members.size());
        for (const NetRun::Member& member : run.members) net.cases.push_back(cases[member.order]);
        for (NetRun::Member& member : run.members) {
            const size_t index = cases[member.order];
            seatings_[index] = Seating::own_net;
            if (!member.outcome) continue;
            sight(index, std::move(*member.outcome));
            done_[index] = done_[index] || !member.provisional;
        }
        if (run.failure) seen_.net_failures.push_back({std::move(*run.failure), seen_.nets.size() - 1});
    }

    void take(Attempt attempt, std::span<const size_t> cases) {
        const size_t start = seen_.nets.size();
        const bool inside_net = !attempt.nets.empty() && !attempt.nets.back().is_finished();
        for (NetRun& run : attempt.nets) take_net(run, cases, start);
        seen_.interrupted = attempt.interrupted;
        if (!attempt.death) return;
        hangs_ += attempt.death->status == Status::timeout ? 1 : 0;
        const auto next = std::ranges::find_if(cases, [&](size_t index) { return !done_[index]; });
        const bool at_exit = !inside_net && !attempt.nets.empty() && (plan_.wrapped || next == cases.end());
        // Between nets, the process was making the next case.
        if (!inside_net && !at_exit) seen_.nets.push_back({{next != cases.end() ? *next : cases.front()}, start});
        const bool one_case = seen_.nets.back().cases.size() == 1 && (!at_exit || seen_.nets.size() == start + 1);
        if (one_case) {
            sight(seen_.nets.back().cases.front(), *attempt.death);
            done_[seen_.nets.back().cases.front()] = true;
        } else {
            seen_.net_failures.push_back({*attempt.death, seen_.nets.size() - 1});
        }
        // A memory checker reports only at exit, so an earlier death loses its word on the cases before.
        for (size_t net = start; (at_exit || plan_.wrapped) && net < seen_.nets.size(); ++net) {
            for (const size_t index : seen_.nets[net].cases) seen_.cases[index].needs_process = true;
        }
        if (attempt.death->status != Status::timeout || one_case) return;
        // Each net that hangs costs the whole time limit.
        std::ranges::fill(seatings_, Seating::own_net);
    }

    WorkerProcess& worker_;
    const ObservationPlan& plan_;
    std::vector<Seating> seatings_;
    std::vector<bool> done_;
    Observation seen_;
    size_t hangs_ = 0;
};

}  // namespace

Company Observation::history_of(size_t net) const {
    Company history;
    for (size_t each = nets[net].process_start; each <= net; ++each) {
        Net& members = history.emplace_back();
        for (const size_t index : nets[each].cases) members.push_back(ids[index]);
    }
    return history;
}

Observation observe(WorkerProcess& worker, std::span<const std::string> ids, const ObservationPlan& plan) {
    return Observer(worker, ids, plan).run();
}

}  // namespace bcast
