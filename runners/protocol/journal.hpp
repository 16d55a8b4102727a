#pragma once

#include <atomic>
#include <span>
#include <string>
#include <vector>

#include "semantics/result.hpp"

namespace bcast {

/// The descriptors that a worker is started with.
constexpr int socket_descriptor = 3;
constexpr int journal_descriptor = 4;

/// One byte on the socket. The worker answers each with the wait status of the process that carried it out.
enum class Command : char { describe = 'd', check = 'c', time = 't', warm_up = 'w' };

/// A case that every engine can run.
constexpr std::string_view warm_up_case = "add/f32/2x3/2x3";

/// Begins a line of the reply that reports a fault of the worker itself.
constexpr std::string_view fault_mark = "fault\t";

/// Below this size, running out of memory is always the fault of the engine.
constexpr int64_t large_bytes = 64 << 20;

constexpr size_t max_batch_cases = 4096;
constexpr size_t max_batch_text = 1 << 20;

/// Memory that supervisor and worker share. It outlives a crash, so the case in flight is always known, and costs no
/// system call per case.
class Journal {
public:
    static size_t file_size();

    explicit Journal(int descriptor);
    Journal(const Journal&) = delete;
    Journal& operator=(const Journal&) = delete;
    ~Journal();

    /// For the supervisor. Cases from `share_from` on may share a net.
    void begin(std::span<const std::string> ids, size_t share_from);
    uint32_t heartbeat() const;
    /// How many cases were in one net at the last heartbeat; 0 if one ran alone.
    size_t sharing() const;
    /// The outcomes so far, up to the first that makes no sense.
    std::vector<Outcome> outcomes() const;
    std::string_view text() const;

    /// For the worker.
    std::vector<std::string> take_ids();
    size_t share_from() const;
    void beat(size_t sharing);
    void record(size_t index, const Outcome& outcome);
    void append(std::string_view text);

private:
    struct Pages;

    /// Begins each record. An engine's wild write can uncover the records of earlier batches, which must not count.
    int64_t serial(size_t index) const;

    void* reserved_;
    Pages* pages_ = nullptr;
    uint32_t batch_ = 0;
};

}  // namespace bcast
