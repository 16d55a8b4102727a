#pragma once

#include <atomic>
#include <thread>

#include "generators/case_stream.hpp"

namespace bcast::cli {

/// One line with count, rate and time left, on a terminal only.
class Progress {
public:
    Progress(std::string title, const Selection& selection, size_t min_rank);

    void advance() { done_.fetch_add(1, std::memory_order_relaxed); }

private:
    std::atomic<uint64_t> done_ = 0;
    std::jthread display_;
};

}  // namespace bcast::cli
