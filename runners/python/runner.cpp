// The worker for adapters, as a library that host.py loads. Python is asked for nothing but to load and run models.

#include <bit>
#include <nlohmann/json.hpp>

#include "runners/engine.hpp"
#include "runners/protocol/onnx_writer.hpp"
#include "support/files.hpp"

namespace bcast::python {
namespace {

using Json = nlohmann::json;

/// Calls the method `verb` of the host. The reply is JSON, and lasts until the next call.
using Ask = const char* (*)(const char* verb, const char* bytes, size_t size);

Ask ask_host = nullptr;

Json ask(const char* verb, std::string_view bytes = "") {
    const char* text = ask_host(verb, bytes.data(), bytes.size());
    if (text == nullptr) throw std::runtime_error("Python gave no reply");
    Json reply = Json::parse(text);
    if (!reply.contains("error")) return reply;
    const std::string kind = reply["error"];
    const std::string message = reply["message"];
    if (kind == "refused") throw Refused(message);
    if (kind == "unsupported") throw Unsupported(message);
    if (kind == "not-applicable") throw NotApplicable(message);
    if (kind == "unavailable") throw Unavailable(message);
    if (kind == "wrong-type") throw BadOutput(Status::wrong_type, message);
    throw std::runtime_error(message);
}

class HostSession : public Session {
public:
    HostSession(std::string device, std::string_view model) : device_(std::move(device)) { ask("load", model); }
    HostSession(const HostSession&) = delete;
    HostSession& operator=(const HostSession&) = delete;
    /// At once, so that a crash in clearing up is laid to this case.
    ~HostSession() override { ask_host("unload", "", 0); }

    std::vector<Tensor> run(std::span<const Trial> trials) override {
        std::vector<NamedTensor> inputs;
        for (size_t i = 0; i < trials.size(); ++i) {
            for (const auto& [name, tensor] : trials[i].graph.inputs)
                inputs.push_back({name + name_suffix(i, trials.size()), tensor});
        }
        return run_on(inputs, trials.size());
    }

    /// Python copies the inputs, and keeps the outputs until its next run.
    std::vector<Tensor> run_on(const std::vector<NamedTensor>& inputs, size_t output_count) {
        Json arrays = Json::array();
        for (const auto& [name, tensor] : inputs)
            arrays.push_back(
                {name, info(tensor.type).onnx_code, tensor.shape, reinterpret_cast<uintptr_t>(tensor.data.get())});
        const Json reply = ask("run", Json{arrays, output_count}.dump(-1, ' ', true, Json::error_handler_t::replace));
        ran_on_ = reply["device"];
        std::vector<Tensor> outputs;
        for (const Json& array : reply["outputs"]) {
            const void* data = std::bit_cast<const void*>(array[2].get<uintptr_t>());
            outputs.push_back(Tensor::view(find_onnx_type(array[0])->type, array[1].get<Shape>(), data));
        }
        return outputs;
    }

    Placement placement(size_t /*trial*/) override {
        if (ran_on_.empty()) return {device_ == "cpu", "", "the adapter does not say where it ran", true};
        return {ran_on_ == device_, "", "the adapter says that it ran on " + ran_on_};
    }

private:
    std::string device_;
    std::string ran_on_;
};

class HostEngine : public Engine {
public:
    explicit HostEngine(const std::string& device) {
        const Json opened = ask("open", device);
        device_ = opened["device"];
        description_ = opened["description"];
        for (auto& [name, value] : description_) value = value.empty() ? processor_name() : value;
        traits.marks_refusals = true;
        traits.keys = {"declared"};
        traits.share = opened["share"];
        traits.limits = {opened["only_f32_matrices"], opened["only_f32_matrices"]};
    }

    Description describe() const override { return description_; }

    std::unique_ptr<Session> load(std::span<const Trial> trials) override {
        require_onnx_types(*trials.front().item);
        return std::make_unique<HostSession>(device_, onnx_model(trials));
    }

    void run_model(const ModelCall& call, const TakeOutput& take) override {
        HostSession session(device_, read_bytes(call.file));
        for (const Tensor& output : session.run_on(call.inputs, call.outputs.size())) take(output);
    }

    bool is_healthy() override { return ask("check_health")["healthy"]; }
    uint64_t fingerprint() override { return ask("fingerprint")["fingerprint"]; }

private:
    std::string device_;
    Description description_;
};

DeviceEntry device_from(const Json& device) {
    const std::string name = device["name"];
    const int compile_seconds = device["compile_seconds"];
    const Overhead overhead = compile_seconds > 0 || device["starts_slowly"] ? Overhead::per_net
                              : name == "cpu"                                ? Overhead::none
                                                                             : Overhead::per_process;
    return {name, overhead, "", !name.starts_with("cpu"), compile_seconds};
}

}  // namespace
}  // namespace bcast::python

extern "C" [[gnu::visibility("default")]] int bcast_serve(int argc, char** argv, const char* declaration,
                                                          bcast::python::Ask ask) {
    using namespace bcast;
    python::ask_host = ask;
    const auto declared = python::Json::parse(declaration);
    Runner runner;
    runner.engine = declared["name"];
    runner.version = declared["version"];
    runner.is_optimiser = declared["is_optimiser"];
    runner.devices = [&] {
        std::vector<DeviceEntry> entries;
        for (const python::Json& device : declared["devices"]) entries.push_back(python::device_from(device));
        return entries;
    };
    runner.open = [](const std::string& device) { return std::make_unique<python::HostEngine>(device); };
    return worker_main(argc, argv, runner);
}
