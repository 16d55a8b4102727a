#include <onnxruntime_cxx_api.h>

#include <algorithm>
#include <map>

#include "runners/engine.hpp"
#include "runners/protocol/onnx_writer.hpp"
#include "runners/worker/guarded_memory.hpp"
#include "semantics/case_id.hpp"
#include "support/text.hpp"

namespace bcast::onnxruntime {
namespace {

constexpr std::string_view provider_suffix = "ExecutionProvider";

std::string device_of(const std::string& provider) {
    return lower(replace_all(provider, provider_suffix, ""));
}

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
auto noting_unsupported(Call call) {
    try {
        return call();
    } catch (const Ort::Exception& error) {
        if (error.GetOrtErrorCode() == ORT_NOT_IMPLEMENTED) throw Unsupported(error.what());
        throw;
    }
}

struct Model {
    Ort::Session session;
    Placement placement;
};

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

class ModelSession : public Session {
public:
    ModelSession(std::vector<std::shared_ptr<Model>> models, const Ort::MemoryInfo& memory)
        : models_(std::move(models)), memory_(memory) {}

    std::vector<Tensor> run(std::span<const Trial> trials) override {
        outputs_.clear();
        inputs_.clear();
        std::vector<Tensor> tensors;
        for (size_t i = 0; i < trials.size(); ++i) tensors.push_back(run_one(models_[i]->session, trials[i].graph));
        return tensors;
    }

    /// Into the output that is already there.
    void run_again(std::span<const Trial> /*trials*/) override { compute(models_.back()->session); }

    Placement placement(size_t trial) override { return models_[trial]->placement; }

private:
    void compute(Ort::Session& session) {
        const char* wanted = output_name.data();
        session.Run(Ort::RunOptions(nullptr), names_.data(), values_.data(), values_.size(), &wanted, &outputs_.back(),
                    1);
    }

    Tensor run_one(Ort::Session& session, const Graph& graph) {
        names_.clear();
        values_.clear();
        for (const NamedTensor& input : graph.inputs) {
            const Tensor& copy = inputs_.emplace_back(guarded_copy(input.tensor));
            names_.push_back(input.name.c_str());
            values_.push_back(Ort::Value::CreateTensor(
                memory_, copy.data.get(), copy.bytes().size(), copy.shape.data(), copy.shape.size(),
                static_cast<ONNXTensorElementDataType>(info(copy.type).onnx_code)));
        }
        Ort::Value& output = outputs_.emplace_back(nullptr);
        noting_unsupported([&] { compute(session); });
        const auto form = output.GetTensorTypeAndShapeInfo();
        const TypeInfo* type = find_onnx_type(form.GetElementType());
        if (type == nullptr)
            throw std::runtime_error("the output has ONNX type " + std::to_string(form.GetElementType()));
        return Tensor::view(type->type, form.GetShape(), output.GetTensorMutableData<void>());
    }

    std::vector<std::shared_ptr<Model>> models_;
    const Ort::MemoryInfo& memory_;
    std::vector<Tensor> inputs_;
    std::vector<const char*> names_;
    std::vector<Ort::Value> values_;
    std::vector<Ort::Value> outputs_;
};

class RuntimeEngine : public Engine {
public:
    explicit RuntimeEngine(std::string device) : device_(std::move(device)) {
        Ort::ThrowOnError(Ort::GetApi().RegisterAllocator(environment_, &allocator_));
        traits.keys = {"opt", "threads"};
        traits.share = 64;
        if (device_ == "cpu") return;
        if (ORT_API_VERSION < 16) throw Unavailable("before 1.16, a fallback to the CPU cannot be ruled out");
        const TrialSeries probe(parse_case("add/f32/2x3/2x3"), "");
        const Trial trial = probe[0];
        try {
            create({&trial, 1}, InputShapes::declared);
        } catch (const Ort::Exception& error) {
            throw Unavailable(error.what());
        }
    }

    Description describe() const override {
        return {{"engine", std::string("ONNX Runtime ") + OrtGetApiBase()->GetVersionString()},
                {"build", Ort::GetBuildInfoString()},
                {"device", device_ == "cpu" ? processor_name() : "the provider " + device_}};
    }

    std::unique_ptr<Session> load(std::span<const Trial> trials) override {
        std::vector<std::shared_ptr<Model>> models;
        for (const Trial& trial : trials) {
            require_onnx_types(*trial.item);
            // A model that declares no shape serves every plain case of its op and types.
            const bool shared = trials.size() > 1;
            std::shared_ptr<Model> own;
            std::shared_ptr<Model>& model = shared ? shape_free_[signature_of(*trial.item)] : own;
            if (!model)
                model = noting_unsupported([&] {
                    return create({&trial, 1}, shared ? InputShapes::unknown : InputShapes::declared);
                });
            models.push_back(model);
        }
        return std::make_unique<ModelSession>(std::move(models), allocator_.memory);
    }

private:
    static std::string signature_of(const Case& item) {
        std::string signature(item.op->name);
        for (const Operand& operand : item.operands) signature.append("/").append(operand.type_name());
        return signature;
    }

    Ort::SessionOptions options_for(const Case& item) const {
        Ort::SessionOptions options;
        options.SetIntraOpNumThreads(item.number("threads"));
        options.AddConfigEntry("session.intra_op.allow_spinning", "0");
        options.AddConfigEntry("session.use_env_allocators", "1");
        options.AddConfigEntry("session.record_ep_graph_assignment_info", "1");
        if (item.has("opt")) options.SetGraphOptimizationLevel(ORT_DISABLE_ALL);
        if (device_ == "cuda") {
            options.AppendExecutionProvider_CUDA(OrtCUDAProviderOptions{});
        } else if (device_ == "tensorrt") {
            options.AppendExecutionProvider_TensorRT(OrtTensorRTProviderOptions{});
        } else if (device_ != "cpu") {
            for (const std::string& provider : Ort::GetAvailableProviders()) {
                if (device_of(provider) == device_) options.AppendExecutionProvider(provider);
            }
        }
        return options;
    }

    std::shared_ptr<Model> create(std::span<const Trial> trial, InputShapes shapes) {
        const std::string bytes = onnx_model(trial, shapes);
        const auto make = [&](const Ort::SessionOptions& options, bool on_device) {
            Ort::Session session(environment_, bytes.data(), bytes.size(), options);
            Placement placement{on_device, kernel_in(session), "the session needs the CPU provider"};
            // Only a neighbour fell back.
            if (placement.kernel.ends_with(" on " + device_)) placement.on_device = true;
            return std::make_shared<Model>(Model{std::move(session), std::move(placement)});
        };
        if (device_ == "cpu") return make(options_for(*trial[0].item), true);
        try {
            Ort::SessionOptions strict = options_for(*trial[0].item);
            strict.AddConfigEntry("session.disable_cpu_ep_fallback", "1");
            return make(strict, true);
        } catch (const Ort::Exception&) {
            return make(options_for(*trial[0].item), false);
        }
    }

    std::string device_;
    GuardedAllocator allocator_;
    Ort::Env environment_{ORT_LOGGING_LEVEL_FATAL, "bcast"};
    std::map<std::string, std::shared_ptr<Model>> shape_free_;
};

std::vector<DeviceEntry> devices() {
    std::vector<DeviceEntry> entries;
    for (const std::string& provider : Ort::GetAvailableProviders()) {
        const std::string device = device_of(provider);
        // The Azure provider calls remote models and has no kernels.
        if (device != "azure")
            entries.push_back({device, device == "cpu"    ? Overhead::none
                                       : device == "cuda" ? Overhead::per_process
                                                          : Overhead::per_net});
    }
    if (std::none_of(entries.begin(), entries.end(), [](const DeviceEntry& entry) { return entry.name == "cuda"; })) {
        entries.push_back({"cuda", Overhead::per_process, "this build of ONNX Runtime has no CUDA provider"});
    }
    return entries;
}

}  // namespace
}  // namespace bcast::onnxruntime

int main(int argc, char** argv) {
    using namespace bcast::onnxruntime;
    const auto open = [](const std::string& device) { return std::make_unique<RuntimeEngine>(device); };
    return bcast::worker_main(argc, argv, {"onnxruntime", OrtGetApiBase()->GetVersionString(), devices, open});
}
