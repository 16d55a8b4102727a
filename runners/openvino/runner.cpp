#include <algorithm>
#include <utility>

#include "runners/engine.hpp"
#include "runners/openvino/c_api.hpp"
#include "runners/protocol/onnx_writer.hpp"
#include "runners/worker/guarded_memory.hpp"
#include "support/text.hpp"

namespace bcast::openvino {
namespace {

using Handle = std::unique_ptr<void, void (*)(void*)>;

/// OpenVINO puts a line before its message for each place that it passed through.
std::string last_error() {
    const char* text = ov_get_last_err_msg();
    const std::string message = text != nullptr ? text : "OpenVINO gave no message";
    ov_free(text);
    std::vector<std::string> lines;
    for (const std::string_view line : lines_of(message)) {
        if (!line.empty() && !line.starts_with("Exception from")) lines.emplace_back(line);
    }
    return join(lines, " ");
}

void check(int status) {
    if (status != 0) throw Refused(last_error());
}

/// `create` is given the address at which to put the new object.
template <class Create>
Handle made(void (*release)(void*), Create create) {
    void* object = nullptr;
    check(create(&object));
    return {object, release};
}

template <class Get>
std::string property(Get get) {
    char* text = nullptr;
    check(get(&text));
    std::string value(trim(text));
    ov_free(text);
    return value;
}

Handle read_model(void* core, const std::string& bytes) {
    return made(ov_model_free, [&](void** model) {
        return ov_core_read_model_from_memory_buffer(core, bytes.data(), bytes.size(), nullptr, model);
    });
}

/// OpenVINO's number for each type. They change between releases, so they are read off models.
using TypeCodes = std::array<int, plain_types.size()>;

TypeCodes learn_type_codes(void* core) {
    std::vector<TrialSeries> series;
    std::vector<Trial> trials;
    series.reserve(plain_types.size());
    trials.reserve(plain_types.size());
    for (const TypeInfo& type : plain_types)
        trials.push_back(series.emplace_back(make_case(op_named("where"), type.type, {{1}, {1}, {1}}), "")[0]);
    const Handle model = read_model(core, onnx_model(trials));
    TypeCodes codes{};
    for (size_t i = 0; i < codes.size(); ++i) {
        const Handle port = made(ov_output_const_port_free, [&](void** out) {
            return ov_model_const_input_by_name(model.get(), ("b" + name_suffix(i, codes.size())).c_str(), out);
        });
        check(ov_port_get_element_type(port.get(), &codes[i]));
    }
    return codes;
}

class RequestSession : public Session {
public:
    RequestSession(void* core, const std::string& device, const TypeCodes& codes, const Handle& model,
                   const std::string& threads)
        : codes_(codes) {
        // Without the hint, a processor that has bf16 computes some f32 nodes in it. Only the CPU takes a thread count.
        compiled_ = made(ov_compiled_model_free, [&](void** out) {
            return ov_core_compile_model(core, model.get(), device.c_str(), device == "CPU" ? 8 : 4, out,
                                         "INFERENCE_PRECISION_HINT", "f32", "PERF_COUNT", "YES",
                                         "INFERENCE_NUM_THREADS", threads.c_str(), "ENABLE_CPU_PINNING", "NO");
        });
        devices_ = property(
            [&](char** out) { return ov_compiled_model_get_property(compiled_.get(), "EXECUTION_DEVICES", out); });
        on_device_ = devices_.starts_with(device) && !devices_.contains(' ');
        request_ = made(ov_infer_request_free,
                        [&](void** out) { return ov_compiled_model_create_infer_request(compiled_.get(), out); });
    }

    std::vector<Tensor> run(std::span<const Trial> trials) override {
        handles_.clear();
        // The request holds on to the last run's memory until it is given the new.
        const std::vector<Tensor> earlier = std::exchange(inputs_, {});
        for (size_t i = 0; i < trials.size(); ++i) {
            for (const NamedTensor& input : trials[i].graph.inputs)
                feed(input.name + name_suffix(i, trials.size()), input.tensor);
        }
        check(ov_infer_request_infer(request_.get()));
        std::vector<Tensor> outputs;
        for (size_t i = 0; i < trials.size(); ++i)
            outputs.push_back(fetch(std::string(output_name) + name_suffix(i, trials.size())));
        if (kernels_.empty()) read_kernels(trials);
        return outputs;
    }

    void run_once(const ModelCall& call, const TakeOutput& take) {
        for (const auto& [name, tensor] : call.inputs) feed(name, tensor);
        check(ov_infer_request_infer(request_.get()));
        for (const std::string& name : call.outputs) take(fetch(name));
    }

    void run_again(std::span<const Trial> /*trials*/) override { check(ov_infer_request_infer(request_.get())); }

    Placement placement(size_t trial) override {
        // With several devices, it does not say which had the node.
        return {on_device_, kernels_[trial], "OpenVINO ran it on " + devices_, devices_.contains(' ')};
    }

private:
    void feed(const std::string& name, const Tensor& tensor) {
        Tensor& copy = inputs_.emplace_back(guarded_copy(tensor));
        handles_.push_back(made(ov_tensor_free, [&](void** out) {
            return ov_tensor_create_from_host_ptr(codes_[static_cast<size_t>(copy.type)],
                                                  {std::ssize(copy.shape), copy.shape.data()}, copy.data.get(), out);
        }));
        check(ov_infer_request_set_tensor(request_.get(), name.c_str(), handles_.back().get()));
    }

    Tensor fetch(const std::string& name) {
        void* tensor = handles_
                           .emplace_back(made(ov_tensor_free,
                                              [&](void** out) {
                                                  return ov_infer_request_get_tensor(request_.get(), name.c_str(), out);
                                              }))
                           .get();
        int code = 0;
        check(ov_tensor_get_element_type(tensor, &code));
        const size_t type = std::ranges::find(codes_, code) - codes_.begin();
        if (type == codes_.size()) throw BadOutput(Status::wrong_type, "the output has a type that ONNX lacks");
        // The C API refuses to give a shape of rank 0.
        ov_shape extents{0, nullptr};
        size_t size = 0;
        check(ov_tensor_get_size(tensor, &size));
        if (const int status = ov_tensor_get_shape(tensor, &extents); size != 1) check(status);
        Shape shape(extents.dims, extents.dims + extents.rank);
        ov_shape_free(&extents);
        void* data = nullptr;
        check(ov_tensor_data(tensor, &data));
        return Tensor::view(plain_types[type].type, std::move(shape), data);
    }

    void read_kernels(std::span<const Trial> trials) {
        ov_profile profile{};
        check(ov_infer_request_get_profiling_info(request_.get(), &profile));
        for (size_t i = 0; i < trials.size(); ++i) {
            // A node that gives an output is renamed after it.
            const bool is_last = trials[i].graph.nodes.back().name == subject_name;
            const std::string name = std::string(is_last ? output_name : subject_name) + name_suffix(i, trials.size());
            const auto* end = profile.entries + profile.size;
            const auto* entry = std::find_if<const ov_profile_entry*>(
                profile.entries, end, [&](const ov_profile_entry& each) { return each.node_name == name; });
            kernels_.emplace_back(entry == end ? "" : entry->exec_type);
        }
        ov_profiling_info_list_free(&profile);
    }

    const TypeCodes& codes_;
    std::vector<Tensor> inputs_;
    Handle compiled_{nullptr, ov_compiled_model_free};
    Handle request_{nullptr, ov_infer_request_free};
    std::vector<Handle> handles_;
    std::string devices_;
    bool on_device_ = false;
    std::vector<std::string> kernels_;
};

std::string build_number() {
    ov_version version{};
    check(ov_get_openvino_version(&version));
    return version.build_number;
}

class CoreEngine : public Engine {
public:
    explicit CoreEngine(const std::string& device)
        : device_(upper(device)), core_(made(ov_core_free, ov_core_create)), codes_(learn_type_codes(core_.get())) {
        try {
            model_ = property([&](char** out) {
                return ov_core_get_property(core_.get(), device_.c_str(), "FULL_DEVICE_NAME", out);
            });
        } catch (const std::runtime_error&) {
            throw Unavailable("OpenVINO finds no " + device_ + " device");
        }
        traits.keys = {"declared"};
        if (device_ == "CPU") traits.keys.emplace_back("threads");
        traits.share = 64;
        traits.marks_refusals = true;
    }

    Description describe() const override {
        return {{"engine", "OpenVINO"}, {"build", build_number()}, {"device", model_}};
    }

    std::unique_ptr<Session> load(std::span<const Trial> trials) override {
        for (const Trial& trial : trials) require_onnx_types(*trial.item);
        return std::make_unique<RequestSession>(core_.get(), device_, codes_,
                                                read_model(core_.get(), onnx_model(trials)),
                                                std::string(trials.front().item->key("threads")));
    }

    void run_model(const ModelCall& call, const TakeOutput& take) override {
        const Handle model = made(
            ov_model_free, [&](void** out) { return ov_core_read_model(core_.get(), call.file.c_str(), "", out); });
        RequestSession(core_.get(), device_, codes_, model, "1").run_once(call, take);
    }

private:
    std::string device_;
    Handle core_;
    TypeCodes codes_;
    std::string model_;
};

BareRun open_bare(const std::string& device) {
    const std::shared_ptr<void> core = made(ov_core_free, ov_core_create);
    return [core, name = upper(device)](const Trial& /*trial*/, const std::string& bytes) {
        const Handle model = read_model(core.get(), bytes);
        const Handle compiled = made(ov_compiled_model_free, [&](void** out) {
            return ov_core_compile_model(core.get(), model.get(), name.c_str(), name == "CPU" ? 2 : 0, out,
                                         "INFERENCE_NUM_THREADS", "1");
        });
        const Handle request = made(ov_infer_request_free, [&](void** out) {
            return ov_compiled_model_create_infer_request(compiled.get(), out);
        });
        check(ov_infer_request_infer(request.get()));
    };
}

}  // namespace
}  // namespace bcast::openvino

int main(int argc, char** argv) {
    using namespace bcast;
    const std::string build = openvino::build_number();
    // Named outright: AUTO would quietly choose the CPU.
    const auto devices = [] {
        return std::vector<DeviceEntry>{{"cpu", Overhead::per_net}, {"gpu", Overhead::per_net, "", true}};
    };
    const auto open = [](const std::string& device) { return std::make_unique<openvino::CoreEngine>(device); };
    return worker_main(argc, argv,
                       {"openvino", build.substr(0, build.find('-')), devices, open, 0, openvino::open_bare});
}
