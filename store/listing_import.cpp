#include "store/listing_import.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "support/error.hpp"
#include "support/text.hpp"

namespace bcast {
namespace {

constexpr std::string_view grid_pattern = "sum/f32/*/*/via=layer";

struct OpenCvTarget {
    int backend;
    int target;
    std::string_view device;
};

constexpr std::array<OpenCvTarget, 9> opencv_targets{{{0, 0, "cpu"},
                                                      {3, 0, "cpu"},
                                                      {3, 1, "opencl"},
                                                      {3, 2, "opencl-fp16"},
                                                      {4, 4, "vulkan"},
                                                      {5, 6, "cuda"},
                                                      {5, 7, "cuda-fp16"},
                                                      {2, 0, "openvino"},
                                                      {1000000, 0, "openvino"}}};

/// Lower case with no blanks, so that how a line was spaced does not matter.
std::string squeezed(std::string_view line) {
    std::string text = lower(line);
    std::erase_if(text, [](char letter) { return letter == ' ' || letter == '\t'; });
    return text;
}

ListedTarget read_heading(const std::string& line) {
    const auto number_after = [&](std::string_view mark) {
        const size_t at = std::min(line.find(mark), line.size() - mark.size()) + mark.size();
        const auto number = parse_integer(line.substr(at, line.find_first_not_of("0123456789", at) - at));
        if (!number) throw InputError("expected 'BackendID: 3, TargetID: 0'");
        return *number;
    };
    const int64_t backend = number_after("backendid:");
    const int64_t target = number_after("targetid:");
    const auto* known = std::ranges::find_if(
        opencv_targets, [&](const OpenCvTarget& each) { return each.backend == backend && each.target == target; });
    return {
        known != opencv_targets.end() ? std::string(known->device) : fmt::format("backend{}-target{}", backend, target),
        {{"backend id", std::to_string(backend)}, {"target id", std::to_string(target)}},
        {}};
}

std::string grid_shape(std::string_view digits) {
    if (digits.empty() || digits.size() > 5 || digits.find_first_not_of("13") != std::string_view::npos) {
        throw InputError("not a pair of the grid, whose shapes have rank 1 to 5 and extents 1 or 3");
    }
    return fmt::format("{}", fmt::join(digits, "x"));
}

void read_failure(std::string_view original, ListedTarget& target) {
    const std::string line = squeezed(original);
    const size_t middle = line.find("]op[");
    const std::string mark = "]" + squeezed(reason_mark);
    const size_t end = line.find(mark);
    if (middle == std::string::npos || end == std::string::npos || end < middle + 4)
        throw InputError("expected '[ 1 3 ] op [ 3 1 ], fail reason is ...'");
    const std::string_view shapes = original.substr(0, original.rfind(']'));
    const auto is_digit = [](unsigned char letter) { return std::isdigit(letter) != 0; };
    if (std::adjacent_find(shapes.begin(), shapes.end(),
                           [&](char left, char right) { return is_digit(left) && is_digit(right); }) != shapes.end())
        grid_shape("");
    const std::string id = fmt::format("sum/f32/{}/{}/via=layer", grid_shape(line.substr(1, middle - 1)),
                                       grid_shape(line.substr(middle + 4, end - middle - 4)));

    std::vector<std::string> reasons;
    for (const StatusInfo& each : status_table) {
        reasons.emplace_back(each.words);
        if (squeezed(each.words) != line.substr(end + mark.size())) continue;
        if (target.failures.try_emplace(id, each.status).first->second != each.status)
            throw InputError("this pair is listed before with another reason");
        return;
    }
    throw unknown_name("reason", trim(original.substr(lower(original).rfind(" is") + 3)), reasons);
}

/// The pairs that a listing leaves out passed, so one that was cut short must be noticed.
class Completeness {
public:
    void read(const std::string& line, const std::vector<ListedTarget>& targets) {
        if (line.starts_with("```")) in_block_ = !in_block_;
        const size_t end = line.find("of3,844casesfailed");
        if (end == std::string::npos) return;
        require_count(targets);
        stated_ = parse_integer(replace_all(line.substr(0, end), ",", ""));
        if (!stated_) throw InputError("expected the count of failures at the start of this line");
        before_ = count_in(targets);
    }

    void require_whole(const std::vector<ListedTarget>& targets) const {
        require_count(targets);
        if (in_block_) throw InputError("the listing is cut short inside a block of failures");
    }

private:
    static int64_t count_in(const std::vector<ListedTarget>& targets) {
        int64_t count = 0;
        for (const ListedTarget& target : targets) count += std::ssize(target.failures);
        return count;
    }

    void require_count(const std::vector<ListedTarget>& targets) const {
        if (!stated_ || count_in(targets) - before_ == *stated_) return;
        throw InputError(
            fmt::format("the listing is cut short or edited: its header says that {} failed, and it lists {}",
                        counted(*stated_, "case"), grouped(count_in(targets) - before_)));
    }

    std::optional<int64_t> stated_;
    int64_t before_ = 0;
    bool in_block_ = false;
};

}  // namespace

bool looks_like_listing(std::string_view text) {
    const std::string start = squeezed(text.substr(0, 1 << 16));
    return start.contains("backendid:") || start.contains(squeezed(reason_mark));
}

std::vector<ListedTarget> parse_listing(std::string_view text, std::string_view source) {
    std::vector<ListedTarget> targets;
    Completeness completeness;
    size_t current = 0;
    size_t number = 0;
    try {
        for (const std::string_view original : lines_of(text)) {
            ++number;
            const std::string line = squeezed(original);
            completeness.read(line, targets);
            if (line.contains("backendid:")) {
                ListedTarget target = read_heading(line);
                current = std::ranges::find_if(targets,
                                               [&](const ListedTarget& each) { return each.device == target.device; }) -
                          targets.begin();
                if (current == targets.size()) targets.push_back(std::move(target));
            } else if (line.starts_with('[') || line.contains("failreason")) {
                // A line that is skipped would turn a failure into a pass.
                if (targets.empty()) throw InputError("a failure comes before any 'BackendID: 3, TargetID: 0' heading");
                read_failure(original.substr(std::min(original.size(), original.find('['))), targets[current]);
            } else if (original.contains("[report](report.md)") &&
                       (!line.contains("of3,844cases") || line.contains("notchecked"))) {
                throw InputError(
                    "this listing is not of the whole grid, so the pairs that it leaves out need not have passed");
            } else if (original.starts_with(pattern_mark) && !original.contains(grid_pattern)) {
                throw InputError("only a listing of the suite grid can be imported");
            }
        }
        completeness.require_whole(targets);
    } catch (const InputError& error) {
        throw InputError(fmt::format("{}:{}: {}", source, number, error.what()));
    }
    return targets;
}

}  // namespace bcast
