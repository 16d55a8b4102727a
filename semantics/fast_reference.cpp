#include "semantics/fast_reference.hpp"

#include <algorithm>
#include <array>

namespace bcast {
namespace {

using Run = std::array<double, reference_run_length>;

/// Adjacent output axes along which an operand is either all stretched (stride 0) or all full.
struct Loop {
    int64_t extent;
    int64_t stride;
    int64_t at;
};

/// Innermost first. Returns how many there are.
size_t find_loops(const Shape& operand, const Shape& output, std::array<Loop, max_rank + 1>& loops) {
    size_t count = 0;
    int64_t stride = 1;
    for (size_t depth = 0; depth < output.size(); ++depth) {
        const int64_t extent = extent_from_end(output, depth);
        if (extent == 1) continue;
        const bool stretched = extent_from_end(operand, depth) == 1;
        if (count > 0 && (loops[count - 1].stride == 0) == stretched) {
            loops[count - 1].extent *= extent;
        } else {
            loops[count++] = {extent, stretched ? 0 : stride, 0};
        }
        if (!stretched) stride *= extent;
    }
    if (count == 0) loops[count++] = {1, 0, 0};
    return count;
}

void repeat_start(std::span<double> values, size_t filled) {
    for (; filled < values.size(); filled *= 2)
        std::copy_n(values.begin(), std::min(filled, values.size() - filled), &values[filled]);
}

void read_stretched(const Tensor& operand, const Shape& output, int64_t first, std::span<double> values) {
    std::array<Loop, max_rank + 1> storage;
    const std::span loops(storage.data(), find_loops(operand.shape, output, storage));
    int64_t source = 0;
    for (Loop& loop : loops) {
        if (first == 0) break;
        loop.at = first % loop.extent;
        first /= loop.extent;
        source += loop.at * loop.stride;
    }
    // Short rows would spend their time on calls, so they are copied from a window that is converted once.
    Run window;
    int64_t window_first = 0;
    int64_t window_end = 0;
    const int64_t size = operand.size();
    Loop& row = loops.front();
    for (size_t done = 0; done < values.size();) {
        const auto part = values.subspan(done, std::min<size_t>(row.extent - row.at, values.size() - done));
        if (row.stride != 0 && part.size() >= 32) {
            operand.read(source, part);
        } else {
            if (source < window_first || source + (row.stride == 0 ? 1 : std::ssize(part)) > window_end) {
                window_first = size <= 256 ? 0 : source;
                window_end = std::min(size, window_first + 256);
                operand.read(window_first, std::span(window.data(), window_end - window_first));
            }
            const double* from = &window[source - window_first];
            if (row.stride == 0) {
                std::ranges::fill(part, *from);
            } else {
                for (double& value : part) value = *from++;
            }
        }
        done += part.size();
        if (row.at == 0 && loops.size() > 1 && loops[1].stride == 0 && done < values.size()) {
            // The same row follows again and again.
            const int64_t repeats =
                std::min(loops[1].extent - loops[1].at - 1, static_cast<int64_t>((values.size() - done) / part.size()));
            repeat_start({part.data(), (repeats + 1) * part.size()}, part.size());
            loops[1].at += repeats;
            done += repeats * part.size();
        }
        source -= row.at * row.stride;
        row.at = 0;
        for (Loop& loop : loops.subspan(1)) {
            source += loop.stride;
            if (++loop.at < loop.extent) break;
            source -= loop.extent * loop.stride;
            loop.at = 0;
        }
    }
}

}  // namespace

void reference_run(const Computation& computation, int64_t first, std::span<double> results) {
    const Op& op = *computation.op;
    const auto operands = computation.data_operands();
    Run next;
    const auto read = [&](const Tensor& operand, double* into) {
        read_stretched(operand, computation.shape, first, {into, results.size()});
    };
    read(operands[0], results.data());
    if (op.form == Form::selection) {
        Run otherwise;
        read(operands[1], next.data());
        read(operands[2], otherwise.data());
        for (size_t i = 0; i < results.size(); ++i) results[i] = results[i] != 0 ? next[i] : otherwise[i];
        return;
    }
    const auto combine = computation.on_integers() ? op.scalar.integer_run : op.scalar.real_run;
    for (const Tensor& operand : operands.subspan(1)) {
        read(operand, next.data());
        combine(results, next.data());
    }
    if (op.form == Form::average) {
        for (double& result : results) result /= static_cast<double>(operands.size());
    }
    round_all(computation.type, results);
}

}  // namespace bcast
