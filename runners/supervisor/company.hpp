#pragma once

#include <functional>
#include <string>
#include <vector>

#include "runners/protocol/journal.hpp"

namespace bcast {

/// The ids of the cases that share a net.
using Net = std::vector<std::string>;

/// Nets that one fresh process runs in turn.
using Company = std::vector<Net>;

/// "A+B,C" is a net of A and B, and then a net of C.
std::string to_text(const Company& company);
Company parse_company(std::string_view text);

size_t case_count(const Company& company);

/// They refer to the company's ids.
std::vector<Order> orders_for(const Company& company);

/// Without the cases that `leaves` holds for, and the nets that this empties.
Company without(Company company, const std::function<bool(const std::string& id)>& leaves);

/// Takes cases away for as long as `still_fails` holds. `kept`, if it is given, stays in the last net.
Company least_company(Company company, std::string_view kept, const std::function<bool(const Company&)>& still_fails);

}  // namespace bcast
