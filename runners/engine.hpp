#pragma once

// All that a runner implements. See docs/adding-an-engine.md.

#include <functional>
#include <memory>
#include <stdexcept>

#include "semantics/comparison.hpp"
#include "semantics/description.hpp"

namespace bcast {

/// The engine declares that it cannot do this, or has no way to express it.
struct Unsupported : std::runtime_error {
    using std::runtime_error::runtime_error;
};

/// The case asks for something that has no meaning on this engine. That says nothing against it.
struct NotApplicable : Unsupported {
    using Unsupported::Unsupported;
};

/// The engine reported an error.
struct Refused : std::runtime_error {
    using std::runtime_error::runtime_error;
};

/// The engine gave an output that no tensor can hold.
struct BadOutput : std::runtime_error {
    BadOutput(Status how, const std::string& message) : std::runtime_error(message), status(how) {}
    Status status;
};

/// This machine lacks the device.
struct Unavailable : std::runtime_error {
    using std::runtime_error::runtime_error;
};

/// Marks whatever `call` throws as the engine's refusal. It should hold the call to the engine and nothing else.
template <class Call>
decltype(auto) in_engine(Call call) {
    try {
        return call();
    } catch (const Unsupported&) {
        throw;
    } catch (const std::exception& error) {
        throw Refused(error.what());
    } catch (...) {
        throw Refused("an exception of unknown type");
    }
}

/// Where the node under test ran.
struct Placement {
    bool on_device = false;
    std::string kernel = {};
    std::string reason = {};  ///< Why it is not known to have run on the device.
    bool unproved = false;    ///< Nothing shows that it ran elsewhere, either.
};

/// One loaded net. It holds one trial, or several independent ones if the engine shares.
class Session {
public:
    virtual ~Session() = default;

    /// One output a trial, valid until the next call. The engine must not be able to write to the trials' tensors.
    virtual std::vector<Tensor> run(std::span<const Trial> trials) = 0;

    /// For timing: computes the last run again, with as little else as the engine allows.
    virtual void run_again(std::span<const Trial> trials) { run(trials); }

    /// Asked after each run.
    virtual Placement placement(size_t trial) = 0;
};

struct EngineTraits {
    Type precision = Type::f64;  ///< A narrower type that the device computes in by design.
    OutputLimits limits = {};
    std::vector<std::string_view> keys = {};  ///< The keys it acts on, of those that the graph does not express.
    size_t share = 1;                         ///< How many plain cases one session may take.
    /// The runner throws `Refused` for the engine's errors, so any other exception is a fault of its own.
    bool marks_refusals = false;
};

/// A user's model, or a part of one, with its inputs.
struct ModelCall {
    std::string file;
    std::vector<NamedTensor> inputs;
    std::vector<std::string> outputs;  ///< All of the graph's, in order.
};

using TakeOutput = std::function<void(const Tensor&)>;

class Engine {
public:
    virtual ~Engine() = default;

    virtual Description describe() const = 0;
    virtual std::unique_ptr<Session> load(std::span<const Trial> trials) = 0;

    /// Whether a plain case is worth putting in a shared session. One that is refused spoils it for the rest.
    virtual bool shares(const Case& /*item*/) const { return true; }

    /// Asked after an exception. False if the error is sticky, and the process must be replaced.
    virtual bool is_healthy() { return true; }

    /// For a device with memory of its own. A failed allocation is excused only if that was short.
    virtual std::optional<int64_t> free_device_bytes() { return std::nullopt; }

    /// For `bcast scan`: runs an ONNX file once, and gives `take` each output in turn.
    virtual void run_model(const ModelCall& /*call*/, const TakeOutput& /*take*/) {
        throw NotApplicable("its runner does not run ONNX files");
    }

    /// Changes with whatever code the engine runs that is in no shared library.
    virtual uint64_t fingerprint() { return 0; }

    EngineTraits traits;
};

/// What is slow on a device, which decides how the supervisor spends processes and nets.
enum class Overhead : uint8_t {
    none,         ///< Opening it starts no thread, so warm processes can be forked.
    per_process,  ///< It must be opened anew in each process, and more processes do not help.
    per_net,      ///< It must be opened anew in each process, and compiles each net.
};

struct DeviceEntry {
    std::string name;
    Overhead overhead = Overhead::none;
    std::string why_absent = {};  ///< If this build of the engine lacks the device, why.
    bool is_gpu = false;
    int compile_seconds = 0;  ///< For a compiler: added to each case's time limit.
};

/// Makes a net for a trial and runs it once, as plainly as the engine allows. `model` is the trial's ONNX model.
using BareRun = std::function<void(const Trial& trial, const std::string& model)>;

struct Runner {
    std::string engine;
    std::string version;
    /// Called only when the worker is built, so it may start whatever it needs to.
    std::function<std::vector<DeviceEntry>()> devices;
    /// Throws Unavailable.
    std::function<std::unique_ptr<Engine>(const std::string& device)> open;
    size_t min_rank = 0;  ///< Its own API (`via=layer`) pads shapes to this rank with trailing 1s.
    /// What bcast's speed is measured against.
    std::function<BareRun(const std::string& device)> open_bare = {};
    /// It rewrites a model and has another engine run that. Its device `untouched` runs the model as it came.
    bool is_optimiser = false;
};

/// The whole `main` of a worker program.
int worker_main(int argc, char** argv, const Runner& runner);

/// The model name of this machine's processor.
std::string processor_name();

}  // namespace bcast
