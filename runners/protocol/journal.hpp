#pragma once

#include <atomic>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "semantics/result.hpp"

namespace bcast {

/// The descriptors that a worker is started with.
constexpr int socket_descriptor = 3;
constexpr int journal_descriptor = 4;

/// Set for a worker that runs under another program, such as a memory checker.
constexpr std::string_view wrapped_variable = "BCAST_WRAPPED";

/// Changes with the layout of requests and records. A worker that bcast cannot understand would seem to crash.
constexpr std::string_view protocol_version = "3";

/// One byte on the socket. The worker answers each with the wait status of the process that carried it out.
enum class Command : char { describe = 'd', identify = 'i', check = 'c', time = 't', run_model = 'm', warm_up = 'w' };

/// A case that every engine can run.
constexpr std::string_view warm_up_case = "add/f32/2x3/2x3";

/// The device on which an optimiser's worker leaves models as they are.
constexpr std::string_view untouched_device = "untouched";

/// Begins a line of the reply that reports a fault of the worker itself.
constexpr std::string_view fault_mark = "fault\t";

/// Below this size, running out of memory is always the fault of the engine.
constexpr int64_t large_bytes = 64 << 20;

/// More copies of a case than any sound engine keeps in the machine's memory.
constexpr int ample_copies = 16;

constexpr size_t max_batch_cases = 4096;
constexpr size_t max_batch_text = 1 << 19;

/// Which net a case is to run in.
enum class Seating : char { own_net = '1', any_net = '?', previous_net = '+' };

struct Order {
    std::string_view id;
    Seating seating = Seating::own_net;
};

/// One net, as a worker ran it.
struct NetRun {
    struct Member {
        size_t order;  ///< Its position in the request.
        std::optional<Outcome> outcome = {};
        bool provisional = false;  ///< The case is still to run in a net of its own.
    };

    std::vector<Member> members;
    std::optional<Outcome> failure = {};  ///< Of a shared net as a whole.

    bool is_finished() const;
};

/// Memory that supervisor and worker share. It outlives a crash, so the net in flight is always known, and costs no
/// system call per case.
class Journal {
public:
    static size_t file_size();

    explicit Journal(int descriptor);
    Journal(const Journal&) = delete;
    Journal& operator=(const Journal&) = delete;
    ~Journal();

    /// For the supervisor.
    void begin(std::span<const Order> orders);
    /// In the order that they ran, up to the first record that makes no sense.
    std::vector<NetRun> nets() const;
    std::string_view text() const;

    /// For the worker. The orders last as long as the journal.
    std::vector<Order> take_orders();
    bool has_room_for(size_t cases) const;
    void begin_net(std::span<const size_t> orders);
    /// `member` is a position in the net.
    void record(size_t member, const Outcome& outcome, bool provisional = false);
    void record_net_failure(const Outcome& outcome);
    void append(std::string_view text);

private:
    struct Pages;

    /// Begins each record. An engine's wild write can uncover the records of earlier batches, which must not count.
    int64_t serial(size_t record) const;
    void append_outcome(char kind, size_t member, const Outcome& outcome);

    void* reserved_;
    Pages* pages_ = nullptr;
    uint32_t batch_ = 0;
    size_t orders_ = 0;
    size_t records_ = 0;
    std::string request_;
};

}  // namespace bcast
