#include <dlfcn.h>
#include <ggml-alloc.h>
#include <ggml-backend.h>
#include <ggml-cpp.h>

#include <algorithm>
#include <cstring>
#include <filesystem>

#include "runners/ggml/graph_builder.hpp"
#include "runners/worker/guarded_memory.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace bcast::ggml {
namespace {

constexpr size_t most_tensors = 256;

/// Named after their backend: "vulkan", then "vulkan1".
std::vector<std::pair<std::string, ggml_backend_dev_t>> registered_devices(bool with_all_backends) {
    ggml_log_set([](ggml_log_level, const char*, void*) {}, nullptr);
    // ggml hides a Vulkan device that is software, which is the only kind that a machine with no GPU has.
    if (!std::filesystem::exists("/dev/dri") && !std::filesystem::exists("/dev/nvidiactl"))
        setenv("GGML_VK_VISIBLE_DEVICES", "0", 0);
    // Loadable backends lie beside the library, or where GGML_BACKEND_PATH says, also when others are linked in.
    Dl_info library{};
    if ((with_all_backends || ggml_backend_reg_count() == 0) &&
        dladdr(dlsym(RTLD_DEFAULT, "ggml_backend_load_all"), &library) != 0)
        ggml_backend_load_all_from_path(std::filesystem::path(library.dli_fname).parent_path().c_str());
    if (ggml_backend_reg_count() == 0) ggml_backend_load_all();
    std::vector<std::pair<std::string, ggml_backend_dev_t>> devices;
    for (size_t i = 0; i < ggml_backend_reg_count(); ++i) {
        ggml_backend_reg_t backend = ggml_backend_reg_get(i);
        for (size_t k = 0; k < ggml_backend_reg_dev_count(backend); ++k) {
            devices.emplace_back(lower(ggml_backend_reg_name(backend)) + (k == 0 ? "" : std::to_string(k)),
                                 ggml_backend_reg_dev_get(backend, k));
        }
    }
    return devices;
}

void upload(ggml_tensor* tensor, const Tensor& data) {
    if (data.size() == 0) return;
    if (ggml_is_contiguous(tensor)) return ggml_backend_tensor_set(tensor, data.data.get(), 0, data.bytes().size());
    const size_t width = info(data.type).bytes;
    std::vector<std::byte> strided(ggml_nbytes(tensor), poison);
    for (int64_t i = 0; i < data.size(); ++i)
        std::memcpy(&strided[byte_offset(*tensor, i)], &data.data[i * width], width);
    ggml_backend_tensor_set(tensor, strided.data(), 0, strided.size());
}

Tensor download(const ggml_tensor* tensor, size_t rank) {
    Shape shape(std::max<size_t>(rank, GGML_MAX_DIMS), 1);
    std::copy(std::begin(tensor->ne), std::end(tensor->ne), shape.rbegin());
    // ggml has no rank, only leading 1s.
    while (shape.size() > rank && shape.front() == 1) shape.erase(shape.begin());
    Tensor result = Tensor::allocate(type_of(*tensor), shape);
    if (result.size() == 0) return result;
    std::vector<std::byte> strided(ggml_is_contiguous(tensor) ? 0 : ggml_nbytes(tensor));
    ggml_backend_tensor_get(tensor, strided.empty() ? result.data.get() : strided.data(), 0, ggml_nbytes(tensor));
    const size_t width = info(result.type).bytes;
    for (int64_t i = 0; !strided.empty() && i < result.size(); ++i)
        std::memcpy(&result.data[i * width], &strided[byte_offset(*tensor, i)], width);
    return result;
}

/// ggml has no net to keep: each run builds its graph.
class GraphSession : public Session {
public:
    explicit GraphSession(ggml_backend_t backend) : backend_(backend) {}

    BuiltGraph allocate(const Trial& trial) {
        buffer_.reset();
        context_.reset(ggml_init(
            {most_tensors * ggml_tensor_overhead() + ggml_graph_overhead_custom(most_tensors, false), nullptr, true}));
        BuiltGraph built = build_graph(context_.get(), trial);
        graph_ = ggml_new_graph_custom(context_.get(), most_tensors, false);
        ggml_build_forward_expand(graph_, built.output);
        for (int i = 0; i < ggml_graph_n_nodes(graph_); ++i) {
            if (!ggml_backend_supports_op(backend_, ggml_graph_node(graph_, i)))
                throw Unsupported("the backend declines the op");
        }
        buffer_.reset(in_engine([&] { return ggml_backend_alloc_ctx_tensors(context_.get(), backend_); }));
        if (!buffer_) throw Refused("the backend could not allocate the tensors");
        return built;
    }

    std::vector<Tensor> run(std::span<const Trial> trials) override {
        const BuiltGraph built = allocate(trials.front());
        // Not by ggml_backend_buffer_clear, which on Vulkan fills words with its byte and not bytes.
        for (ggml_tensor* each = ggml_get_first_tensor(context_.get()); each != nullptr;
             each = ggml_get_next_tensor(context_.get(), each)) {
            const std::vector<std::byte> bytes(each->view_src == nullptr ? ggml_nbytes(each) : 0, poison);
            if (!bytes.empty()) ggml_backend_tensor_set(each, bytes.data(), 0, bytes.size());
        }
        for (const auto& [tensor, data] : built.leaves) upload(tensor, *data);
        run_again(trials);
        for (const ggml_tensor* guard : built.guards) {
            const Tensor band = download(guard, 1);
            if (std::ranges::count(band.bytes(), poison) != std::ssize(band.bytes())) note_overrun();
        }
        return {download(built.output, trials.front().graph.output_rank)};
    }

    void run_again(std::span<const Trial> /*trials*/) override {
        const ggml_status status = in_engine([&] { return ggml_backend_graph_compute(backend_, graph_); });
        if (status != GGML_STATUS_SUCCESS) throw Refused(ggml_status_to_string(status));
    }

    /// A graph that is handed straight to a backend never falls back. Only ggml's scheduler does that.
    Placement placement(size_t /*trial*/) override { return {true}; }

private:
    ggml_backend_t backend_;
    ggml_context_ptr context_;
    ggml_backend_buffer_ptr buffer_;
    ggml_cgraph* graph_ = nullptr;
};

class BackendEngine : public Engine {
public:
    explicit BackendEngine(const std::string& name) {
        setenv("GGML_NO_BACKTRACE", "1", 0);
        // Its driver would start threads, and the CPU's processes are forked.
        if (name == "cpu") setenv("GGML_DISABLE_VULKAN", "1", 0);
        for (const auto& [each, device] : registered_devices(name != "cpu")) {
            if (each == name) device_ = device;
        }
        if (device_ != nullptr) backend_.reset(ggml_backend_dev_init(device_, nullptr));
        if (!backend_) throw Unavailable("ggml finds no " + name + " device");
        set_threads_ = reinterpret_cast<ggml_backend_set_n_threads_t>(
            ggml_backend_reg_get_proc_address(ggml_backend_dev_backend_reg(device_), "ggml_backend_set_n_threads"));
        traits.marks_refusals = true;
        traits.keys = {"inplace", "offset", "overlap", "permute", "rule"};
        if (set_threads_ != nullptr) traits.keys.emplace_back("threads");
    }

    Description describe() const override {
        return {{"engine", std::string("ggml ") + ggml_version()},
                {"build", std::string("commit ") + ggml_commit()},
                {"device", ggml_backend_dev_description(device_)}};
    }

    std::unique_ptr<Session> load(std::span<const Trial> trials) override { return session_for(trials.front()); }

    std::optional<int64_t> free_device_bytes() override {
        if (ggml_backend_dev_type(device_) == GGML_BACKEND_DEVICE_TYPE_CPU) return std::nullopt;
        size_t free = 0;
        size_t total = 0;
        ggml_backend_dev_memory(device_, &free, &total);
        return total > 0 ? std::optional(static_cast<int64_t>(free)) : std::nullopt;
    }

    void run_bare(const Trial& trial) {
        const auto session = session_for(trial);
        const BuiltGraph built = session->allocate(trial);
        for (const auto& [tensor, data] : built.leaves) upload(tensor, *data);
        session->run_again({});
        download(built.output, trial.graph.output_rank);
    }

private:
    std::unique_ptr<GraphSession> session_for(const Trial& trial) {
        if (set_threads_ != nullptr) set_threads_(backend_.get(), trial.item->number("threads"));
        return std::make_unique<GraphSession>(backend_.get());
    }

    ggml_backend_dev_t device_ = nullptr;
    ggml_backend_ptr backend_;
    ggml_backend_set_n_threads_t set_threads_ = nullptr;
};

std::vector<DeviceEntry> devices() {
    std::vector<DeviceEntry> entries;
    for (const auto& [name, device] : registered_devices(true)) {
        const bool is_host = name == "cpu" || name == "blas";
        if (find_named(entries, name) == nullptr)
            entries.push_back({name, name == "cpu" ? Overhead::none : Overhead::per_process, "", !is_host});
    }
    // A worker may be built on a machine that lacks the GPU which it will run on.
    for (const char* name : {"cuda", "vulkan"}) {
        if (find_named(entries, name) == nullptr) entries.push_back({name, Overhead::per_process, "", true});
    }
    return entries;
}

}  // namespace
}  // namespace bcast::ggml

int main(int argc, char** argv) {
    using namespace bcast::ggml;
    const auto open = [](const std::string& device) { return std::make_unique<BackendEngine>(device); };
    const auto open_bare = [](const std::string& device) -> bcast::BareRun {
        return [engine = std::make_shared<BackendEngine>(device)](
                   const bcast::Trial& trial, const std::string& /*model*/) { engine->run_bare(trial); };
    };
    return bcast::worker_main(argc, argv, {"ggml", ggml_version(), devices, open, 0, open_bare});
}
