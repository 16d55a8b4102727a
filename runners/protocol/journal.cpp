#include "runners/protocol/journal.hpp"

#include <fmt/core.h>
#include <sys/mman.h>

#include <cstring>
#include <system_error>

#include "support/error.hpp"
#include "support/text.hpp"

namespace bcast {
namespace {

constexpr size_t longest_detail = 400;
constexpr size_t longest_kernel = 160;
/// Address space on each side, in which an overrun of a large buffer faults before it gets to the journal.
constexpr size_t moat = 64 << 20;

}  // namespace

struct Journal::Pages {
    std::atomic<uint32_t> heartbeat;
    std::atomic<uint32_t> sharing;
    std::atomic<uint32_t> reply_size;
    uint32_t request_size;
    uint32_t share_from;
    uint32_t batch;
    std::array<char, 2 * max_batch_text> request;
    std::array<char, max_batch_cases*(longest_detail + longest_kernel + 64)> reply;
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

int64_t Journal::serial(size_t index) const {
    return static_cast<int64_t>(batch_ * max_batch_cases + index);
}

void Journal::begin(std::span<const std::string> ids, size_t share_from) {
    size_t size = 0;
    for (const std::string& id : ids) {
        if (size + id.size() >= pages_->request.size()) throw std::length_error("a batch is too long for the journal");
        size += id.copy(&pages_->request[size], id.size());
        pages_->request[size++] = '\n';
    }
    pages_->request_size = static_cast<uint32_t>(size);
    pages_->share_from = static_cast<uint32_t>(std::min(share_from, ids.size()));
    pages_->batch = ++batch_;
    pages_->sharing = 0;
    pages_->reply_size = 0;
}

uint32_t Journal::heartbeat() const {
    return pages_->heartbeat;
}

size_t Journal::sharing() const {
    return pages_->sharing;
}

std::string_view Journal::text() const {
    return {pages_->reply.data(), std::min<size_t>(pages_->reply_size, pages_->reply.size())};
}

std::vector<Outcome> Journal::outcomes() const {
    std::vector<Outcome> outcomes;
    for (const std::string_view line : split(text(), '\n')) {
        const auto fields = split(line, '\t');
        if (fields.size() != 4 || parse_integer(fields[0]) != serial(outcomes.size())) break;
        const StatusInfo* status = fields[1] == "pass" ? &info(Status::pass) : find_named(status_table, fields[1]);
        if (status == nullptr) break;
        outcomes.push_back(
            {status->status, one_line(fields[2], longest_detail + 3), one_line(fields[3], longest_kernel + 3)});
    }
    return outcomes;
}

std::vector<std::string> Journal::take_ids() {
    batch_ = pages_->batch;
    const auto lines = split({pages_->request.data(), pages_->request_size}, '\n');
    return {lines.begin(), lines.end() - 1};
}

size_t Journal::share_from() const {
    return pages_->share_from;
}

void Journal::beat(size_t sharing) {
    pages_->sharing.store(static_cast<uint32_t>(sharing), std::memory_order_relaxed);
    pages_->heartbeat.fetch_add(1, std::memory_order_relaxed);
}

void Journal::record(size_t index, const Outcome& outcome) {
    append(fmt::format("{}\t{}\t{}\t{}\n", serial(index), info(outcome.status).name,
                       one_line(outcome.detail, longest_detail), one_line(outcome.kernel, longest_kernel)));
}

void Journal::append(std::string_view text) {
    const size_t size = this->text().size();
    const size_t copied = text.copy(pages_->reply.data() + size, pages_->reply.size() - size);
    pages_->reply_size.store(static_cast<uint32_t>(size + copied), std::memory_order_release);
}

}  // namespace bcast
