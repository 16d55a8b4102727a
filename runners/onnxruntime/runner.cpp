#include "runners/onnxruntime/providers.hpp"
#include "runners/protocol/journal.hpp"
#include "runners/protocol/onnx_writer.hpp"
#include "runners/worker/cuda_driver.hpp"
#include "runners/worker/guarded_memory.hpp"
#include "semantics/case_id.hpp"

namespace bcast::onnxruntime {
namespace {

/// Makes ONNX Runtime take its CPU buffers from guarded memory.
struct GuardedAllocator : OrtAllocator {
    GuardedAllocator() : OrtAllocator{} {
        version = ORT_API_VERSION;
        Alloc = [](OrtAllocator*, size_t size) { return allocate_guarded(size); };
        Free = [](OrtAllocator*, void* data) { release_guarded(data); };
        Info = [](const OrtAllocator* self) -> const OrtMemoryInfo* {
            return static_cast<const GuardedAllocator*>(self)->memory;
        };
    }

    Ort::MemoryInfo memory = Ort::MemoryInfo::CreateCpu(OrtDeviceAllocator, OrtMemTypeDefault);
};

template <class Call>
auto calling_runtime(Call call) {
    return in_engine([&] {
        try {
            return call();
        } catch (const Ort::Exception& error) {
            if (error.GetOrtErrorCode() == ORT_NOT_IMPLEMENTED) throw Unsupported(error.what());
            throw;
        }
    });
}

/// The node under test and its provider, as "Add on cpu". Empty where the release does not say.
std::string kernel_in([[maybe_unused]] const Ort::Session& session) {
#if ORT_API_VERSION >= 24
    for (const auto& subgraph : session.GetEpGraphAssignmentInfo()) {
        for (const auto& node : subgraph.GetNodes()) {
            if (node.GetName() == subject_name)
                return node.GetOperatorType() + " on " + device_of(subgraph.GetEpName());
        }
    }
#endif
    return {};
}

/// A graph's inputs as ONNX Runtime takes them. They refer to the graph's names and data.
struct Feed {
    void add(const NamedTensor& input, const Tensor& data) {
        static const auto memory = Ort::MemoryInfo::CreateCpu(OrtDeviceAllocator, OrtMemTypeDefault);
        names.push_back(input.name.c_str());
        values.push_back(calling_runtime([&] {
            return Ort::Value::CreateTensor(memory, data.data.get(), data.bytes().size(), data.shape.data(),
                                            data.shape.size(),
                                            static_cast<ONNXTensorElementDataType>(info(data.type).onnx_code));
        }));
    }

    /// Into `output` if that is already there.
    void run(Ort::Session& session, Ort::Value& output) const {
        const char* wanted = output_name.data();
        calling_runtime([&] {
            session.Run(Ort::RunOptions(nullptr), names.data(), values.data(), values.size(), &wanted, &output, 1);
        });
    }

    std::vector<const char*> names;
    std::vector<Ort::Value> values;
};

Tensor tensor_in(Ort::Value& output) {
    if (!output.HasValue()) throw BadOutput(Status::wrong_value, "the output has no data");
    if (!output.IsTensor()) throw BadOutput(Status::wrong_type, "the output is no tensor");
    const auto form = output.GetTensorTypeAndShapeInfo();
    const TypeInfo* type = find_onnx_type(form.GetElementType());
    if (type == nullptr)
        throw BadOutput(Status::wrong_type, "the output has ONNX type " + std::to_string(form.GetElementType()));
    return Tensor::view(type->type, form.GetShape(), output.GetTensorMutableData<void>());
}

class ModelSession : public Session {
public:
    ModelSession(Ort::Session session, Placement placement)
        : session_(std::move(session)), placement_(std::move(placement)) {}

    std::vector<Tensor> run(std::span<const Trial> trials) override {
        output_ = Ort::Value(nullptr);
        feed_ = {};
        copies_.clear();
        for (const NamedTensor& input : trials.front().graph.inputs)
            feed_.add(input, copies_.emplace_back(guarded_copy(input.tensor)));
        run_again(trials);
        return {tensor_in(output_)};
    }

    void run_again(std::span<const Trial> /*trials*/) override { feed_.run(session_, output_); }

    Placement placement(size_t /*trial*/) override { return placement_; }

private:
    Ort::Session session_;
    Placement placement_;
    std::vector<Tensor> copies_;
    Feed feed_;
    Ort::Value output_{nullptr};
};

Ort::SessionOptions options_for(const Case& item, const std::string& device) {
    Ort::SessionOptions options;
    options.SetIntraOpNumThreads(item.number("threads"));
    options.AddConfigEntry("session.intra_op.allow_spinning", "0");
    if (item.has("opt")) options.SetGraphOptimizationLevel(ORT_DISABLE_ALL);
    append_provider(options, device);
    return options;
}

/// Each case gets the very model that its id names: with its shapes declared, it meets the code that depends on them.
class RuntimeEngine : public Engine {
public:
    explicit RuntimeEngine(std::string device) : device_(std::move(device)) {
        Ort::ThrowOnError(Ort::GetApi().RegisterAllocator(environment_, &allocator_));
        traits.keys = {"declared", "opt", "threads"};
        traits.marks_refusals = true;
        if (device_ == "cpu") return;
        if (ORT_API_VERSION < 16) throw Unavailable("before 1.16, a fallback to the CPU cannot be ruled out");
        try {
            probe_ = session_for(probe_trial_);
        } catch (const std::exception& error) {
            throw Unavailable(error.what());
        }
    }

    Description describe() const override {
        return {{"engine", std::string("ONNX Runtime ") + OrtGetApiBase()->GetVersionString()},
                {"build", Ort::GetBuildInfoString()},
                {"device", device_ == "cpu" ? processor_name() : "the provider " + device_}};
    }

    std::unique_ptr<Session> load(std::span<const Trial> trials) override {
        require_onnx_types(*trials.front().item);
        return session_for(trials.front());
    }

    void run_model(const ModelCall& call, const TakeOutput& take) override {
        const Ort::SessionOptions options = options_for(*probe_trial_.item, device_);
        Ort::Session session = calling_runtime([&] { return Ort::Session(environment_, call.file.c_str(), options); });
        Feed feed;
        for (const NamedTensor& input : call.inputs) feed.add(input, input.tensor);
        std::vector<const char*> wanted;
        wanted.reserve(call.outputs.size());
        for (const std::string& name : call.outputs) wanted.push_back(name.c_str());
        std::vector<Ort::Value> outputs = calling_runtime([&] {
            return session.Run(Ort::RunOptions(nullptr), feed.names.data(), feed.values.data(), feed.values.size(),
                               wanted.data(), wanted.size());
        });
        for (Ort::Value& output : outputs) take(tensor_in(output));
    }

    /// After a sticky error, a session that was made beforehand fails too.
    bool is_healthy() override {
        try {
            if (probe_) probe_->run({&probe_trial_, 1});
            return true;
        } catch (const Refused&) {
            return false;
        }
    }

    std::optional<int64_t> free_device_bytes() override {
        return device_ == "cuda" || device_ == "tensorrt" ? free_cuda_bytes() : std::nullopt;
    }

private:
    Ort::Session create(const Trial& trial, const std::string& model, bool device_only) {
        Ort::SessionOptions options = options_for(*trial.item, device_);
        options.AddConfigEntry("session.use_env_allocators", "1");
        options.AddConfigEntry("session.record_ep_graph_assignment_info", "1");
        if (device_only) options.AddConfigEntry("session.disable_cpu_ep_fallback", "1");
        return calling_runtime([&] { return Ort::Session(environment_, model.data(), model.size(), options); });
    }

    std::unique_ptr<Session> session_for(const Trial& trial) {
        const std::string model = onnx_model({&trial, 1});
        Ort::Session session(nullptr);
        bool on_device = true;
        try {
            session = create(trial, model, device_ != "cpu");
        } catch (const std::runtime_error&) {
            if (device_ == "cpu") throw;
            session = create(trial, model, false);
            on_device = false;
        }
        Placement placement{on_device, kernel_in(session), "the session needs the CPU provider"};
        // Only a neighbour fell back.
        if (placement.kernel.ends_with(" on " + device_)) placement.on_device = true;
        placement.unproved = placement.kernel.empty() && trial.graph.nodes.size() > 1;
        if (placement.unproved) placement.reason += ", and does not say for which node";
        return std::make_unique<ModelSession>(std::move(session), std::move(placement));
    }

    std::string device_;
    GuardedAllocator allocator_;
    Ort::Env environment_{ORT_LOGGING_LEVEL_FATAL, "bcast"};
    TrialSeries probe_series_{parse_case(warm_up_case), warm_up_case};
    Trial probe_trial_ = probe_series_[0];
    std::unique_ptr<Session> probe_;
};

BareRun open_bare(const std::string& device) {
    return [device, environment = std::make_shared<Ort::Env>(ORT_LOGGING_LEVEL_FATAL, "bcast")](
               const Trial& trial, const std::string& model) {
        Ort::Session session(*environment, model.data(), model.size(), options_for(*trial.item, device));
        Feed feed;
        for (const NamedTensor& input : trial.graph.inputs) feed.add(input, input.tensor);
        Ort::Value output(nullptr);
        feed.run(session, output);
    };
}

}  // namespace
}  // namespace bcast::onnxruntime

int main(int argc, char** argv) {
    using namespace bcast::onnxruntime;
    const auto open = [](const std::string& device) { return std::make_unique<RuntimeEngine>(device); };
    return bcast::worker_main(argc, argv,
                              {"onnxruntime", OrtGetApiBase()->GetVersionString(), devices, open, 0, open_bare});
}
