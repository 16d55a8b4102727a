#pragma once

#include <algorithm>
#include <atomic>
#include <future>
#include <thread>
#include <vector>

namespace bcast {

/// Calls `work(i)` for each i below `count`, on a few threads.
template <class Work>
void for_each_in_parallel(size_t count, Work work, size_t most_threads = 8) {
    std::atomic<size_t> next = 0;
    const auto take_turns = [&] {
        for (size_t i = next++; i < count; i = next++) work(i);
    };
    std::vector<std::future<void>> helpers;
    for (size_t threads = 1; threads < std::min({count, most_threads, size_t{std::thread::hardware_concurrency()}});
         ++threads)
        helpers.push_back(std::async(std::launch::async, take_turns));
    take_turns();
    for (auto& helper : helpers) helper.get();
}

}  // namespace bcast
