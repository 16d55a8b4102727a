#include "runners/supervisor/company.hpp"

#include "semantics/case_id.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace bcast {
namespace {

/// Without `count` cases from the `first` on. The kept case is not counted.
Company without_run(const Company& company, std::string_view kept, size_t first, size_t count) {
    Company rest;
    size_t position = 0;
    for (const Net& net : company) {
        Net members;
        for (const std::string& id : net) {
            const bool is_kept = &net == &company.back() && id == kept;
            if (is_kept || position < first || position >= first + count) members.push_back(id);
            position += is_kept ? 0 : 1;
        }
        if (!members.empty()) rest.push_back(std::move(members));
    }
    return rest;
}

}  // namespace

std::string to_text(const Company& company) {
    std::vector<std::string> nets;
    nets.reserve(company.size());
    for (const Net& net : company) nets.push_back(join(net, "+"));
    return join(nets, ",");
}

Company parse_company(std::string_view text) {
    Company company;
    for (const std::string_view net : split(text, ',')) {
        Net& members = company.emplace_back();
        for (const std::string_view id : split(net, '+')) members.push_back(to_id(parse_case(id)));
    }
    if (case_count(company) > 1024) throw InputError("a company is past the limit of 1,024 cases");
    return company;
}

size_t case_count(const Company& company) {
    size_t count = 0;
    for (const Net& net : company) count += net.size();
    return count;
}

std::vector<Order> orders_for(const Company& company) {
    std::vector<Order> orders;
    for (const Net& net : company) {
        for (const std::string& id : net)
            orders.push_back({id, &id == net.data() ? Seating::own_net : Seating::previous_net});
    }
    return orders;
}

Company without(Company company, const std::function<bool(const std::string&)>& leaves) {
    for (Net& net : company) std::erase_if(net, leaves);
    std::erase_if(company, [](const Net& net) { return net.empty(); });
    return company;
}

Company least_company(Company company, std::string_view kept, const std::function<bool(const Company&)>& still_fails) {
    // Most often either the last net is enough, or sharing has no part in it.
    if (company.size() > 1 && company.back().size() > 1 && still_fails({company.back()})) company = {company.back()};
    const auto removable = [&] { return case_count(company) - (kept.empty() ? 0 : 1); };
    for (size_t run = removable(); run > 1;) {
        run = (std::min(run, removable()) + 1) / 2;
        // One case is known not to fail by itself.
        for (size_t first = 0; first < removable() && case_count(company) > 2;) {
            Company fewer = without_run(company, kept, first, run);
            if (case_count(fewer) > 1 && still_fails(fewer)) {
                company = std::move(fewer);
            } else {
                first += run;
            }
        }
    }
    return company;
}

}  // namespace bcast
