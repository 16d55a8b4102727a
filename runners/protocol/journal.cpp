#include "runners/protocol/journal.hpp"

#include <fmt/format.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <system_error>

#include "semantics/cause.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace bcast {
namespace {

constexpr size_t longest_detail = 400;
constexpr size_t longest_kernel = 160;
constexpr size_t longest_cause = 200;
/// Address space on each side, in which an overrun of a large buffer faults before it gets to the journal.
constexpr size_t moat = 64 << 20;
constexpr size_t longest_record = longest_detail + longest_kernel + longest_cause + 64;

/// The second field of a record.
enum Kind : char { net = 'n', final_outcome = 'f', provisional_outcome = 'p', net_failure = 'w' };

std::optional<NetRun> read_net(std::string_view members, size_t orders) {
    NetRun run;
    for (const std::string_view word : split(members, ' ')) {
        const auto order = static_cast<size_t>(parse_integer(word).value_or(-1));
        if (order >= orders) return std::nullopt;
        run.members.push_back({order});
    }
    return run;
}

bool read_outcome(const std::vector<std::string_view>& fields, NetRun& run) {
    const auto member = static_cast<size_t>(parse_integer(fields[2]).value_or(-1));
    const StatusInfo* status = fields[3] == "pass" ? &info(Status::pass) : find_named(status_table, fields[3]);
    if (status == nullptr || member >= run.members.size()) return false;
    Outcome outcome{status->status, one_line(fields[4], longest_detail + 3), one_line(fields[5], longest_kernel + 3),
                    one_line(fields[6], longest_cause + 3)};
    if (!outcome.cause.empty() && kind_of_cause(outcome.cause) == CauseKind::unknown) return false;
    if (fields[1][0] == net_failure) {
        run.failure = std::move(outcome);
    } else {
        run.members[member].outcome = std::move(outcome);
        run.members[member].provisional = fields[1][0] != final_outcome;
    }
    return true;
}

}  // namespace

bool NetRun::is_finished() const {
    return failure || std::ranges::all_of(members, [](const Member& each) { return each.outcome.has_value(); });
}

struct Journal::Pages {
    std::atomic<uint32_t> reply_size;
    uint32_t request_size;
    uint32_t batch;
    std::array<char, 4 * max_batch_text> request;  ///< A replay may hold each case of a batch twice.
    std::array<char, max_batch_cases * longest_record> reply;
};

size_t Journal::file_size() {
    return sizeof(Pages);
}

Journal::Journal(int descriptor)
    : reserved_(
          mmap(nullptr, sizeof(Pages) + 2 * moat, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)) {
    void* pages = reserved_ == MAP_FAILED ? MAP_FAILED
                                          : mmap(static_cast<char*>(reserved_) + moat, sizeof(Pages),
                                                 PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, descriptor, 0);
    if (pages == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "cannot map the journal");
    pages_ = static_cast<Pages*>(pages);
}

Journal::~Journal() {
    munmap(reserved_, sizeof(Pages) + 2 * moat);
}

int64_t Journal::serial(size_t record) const {
    return static_cast<int64_t>(8 * max_batch_cases * batch_ + record);
}

void Journal::begin(std::span<const Order> orders) {
    size_t size = 0;
    for (const auto& [id, seating] : orders) {
        if (size + id.size() + 2 > pages_->request.size())
            throw std::length_error("a batch is too long for the journal");
        pages_->request[size++] = static_cast<char>(seating);
        size += id.copy(&pages_->request[size], id.size());
        pages_->request[size++] = '\n';
    }
    orders_ = orders.size();
    pages_->request_size = static_cast<uint32_t>(size);
    pages_->batch = ++batch_;
    pages_->reply_size = 0;
}

std::string_view Journal::text() const {
    return {pages_->reply.data(), std::min<size_t>(pages_->reply_size, pages_->reply.size())};
}

std::vector<NetRun> Journal::nets() const {
    std::vector<NetRun> runs;
    size_t records = 0;
    for (const std::string_view line : split(text(), '\n')) {
        const auto fields = split(line, '\t');
        if (fields.size() < 3 || parse_integer(fields[0]) != serial(records++) || fields[1].size() != 1) break;
        if (fields[1][0] == net) {
            auto run = read_net(fields[2], orders_);
            if (!run || (!runs.empty() && !runs.back().is_finished())) break;
            runs.push_back(std::move(*run));
        } else if (fields.size() != 7 || runs.empty() || !read_outcome(fields, runs.back())) {
            break;
        }
    }
    return runs;
}

std::vector<Order> Journal::take_orders() {
    batch_ = pages_->batch;
    request_.assign(pages_->request.data(), pages_->request_size);
    std::vector<Order> orders;
    for (const std::string_view line : split(request_, '\n')) {
        if (!line.empty()) orders.push_back({line.substr(1), static_cast<Seating>(line[0])});
    }
    return orders;
}

bool Journal::has_room_for(size_t cases) const {
    return text().size() + (cases + 3) * longest_record <= pages_->reply.size();
}

void Journal::begin_net(std::span<const size_t> orders) {
    append(fmt::format("{}\t{:c}\t{}\n", serial(records_++), char{net}, fmt::join(orders, " ")));
}

void Journal::record(size_t member, const Outcome& outcome, bool provisional) {
    append_outcome(provisional ? provisional_outcome : final_outcome, member, outcome);
}

void Journal::record_net_failure(const Outcome& outcome) {
    append_outcome(net_failure, 0, outcome);
}

void Journal::append_outcome(char kind, size_t member, const Outcome& outcome) {
    append(fmt::format("{}\t{}\t{}\t{}\t{}\t{}\t{}\n", serial(records_++), kind, member, info(outcome.status).name,
                       one_line(outcome.detail, longest_detail), one_line(outcome.kernel, longest_kernel),
                       one_line(outcome.cause, longest_cause)));
}

void Journal::append(std::string_view text) {
    const size_t size = this->text().size();
    const size_t copied = text.copy(pages_->reply.data() + size, pages_->reply.size() - size);
    pages_->reply_size.store(static_cast<uint32_t>(size + copied), std::memory_order_release);
}

}  // namespace bcast
