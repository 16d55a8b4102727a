#include "runners/supervisor/machine.hpp"

#include <sched.h>

#include <algorithm>
#include <fstream>
#include <string>

#include "support/files.hpp"

namespace bcast {
namespace {

/// Calls `visit` with the folder of this process's control group and of each one above it.
template <class Visitor>
void for_each_control_group(Visitor visit) {
    std::ifstream groups("/proc/self/cgroup");
    for (std::string line; std::getline(groups, line);) {
        if (!line.starts_with("0::/")) continue;
        for (Path group = line.substr(4); !group.empty(); group = group.parent_path()) visit("/sys/fs/cgroup" / group);
    }
    visit("/sys/fs/cgroup");
}

int64_t number_after(std::string_view name, const char* file, int64_t otherwise) {
    std::ifstream words(file);
    int64_t number = 0;
    for (std::string word; words >> word;) {
        if (word == name && words >> number) return number;
    }
    return otherwise;
}

}  // namespace

int64_t out_of_memory_kills() {
    return number_after("oom_kill", "/proc/vmstat", 0);
}

size_t usable_cores() {
    cpu_set_t allowed;
    size_t cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
    for_each_control_group([&](const Path& group) {
        size_t quota = 0;
        size_t period = 0;
        if (std::ifstream(group / "cpu.max") >> quota >> period) cores = std::min(cores, (quota + period - 1) / period);
    });
    return std::max<size_t>(cores, 1);
}

int64_t usable_memory() {
    int64_t bytes = number_after("MemAvailable:", "/proc/meminfo", INT64_MAX / 1024) * 1024;
    for_each_control_group([&](const Path& group) {
        int64_t limit = 0;
        if (std::ifstream(group / "memory.max") >> limit) bytes = std::min(bytes, limit);
    });
    return bytes;
}

}  // namespace bcast
