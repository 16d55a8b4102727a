#include "store/timings_file.hpp"

#include <fmt/core.h>

#include <charconv>

#include "store/csv.hpp"
#include "support/error.hpp"

namespace bcast {

TimingsByTarget read_timings(const Path& folder) {
    TimingsByTarget targets;
    std::map<std::string, Path> files;
    for (const Path& file : files_named(folder, timings_file)) {
        CsvReader csv(file, {"target", "case", "baseline", "status", "median_us", "lowest_us", "highest_us", "kernel"});
        const auto text = [&](std::string_view name) { return std::string(csv[csv.column(name)]); };
        const auto number = [&](std::string_view name) {
            const std::string digits = text(name);
            double value = 0;
            if (std::from_chars(digits.data(), digits.data() + digits.size(), value).ptr !=
                    digits.data() + digits.size() ||
                digits.empty())
                throw InputError(fmt::format("{}: {} is not a number", csv.place(), name));
            return value;
        };
        while (csv.next()) {
            const auto [first, added] = files.try_emplace(text("target"), file);
            if (first->second != file)
                throw InputError(fmt::format("{} and {} are two timings of one target; name one of them",
                                             first->second.string(), file.string()));
            targets[TargetName::parse(text("target"))].push_back(
                {text("case"), text("baseline"), require_named(status_table, "status", text("status")).status,
                 text("kernel"), number("median_us"), number("lowest_us"), number("highest_us")});
        }
    }
    if (targets.empty())
        throw InputError(fmt::format("no timings under {}: it holds no {}", folder.string(), timings_file));
    return targets;
}

}  // namespace bcast
