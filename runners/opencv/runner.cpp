#include <opencv2/core/cuda.hpp>
#include <opencv2/core/utils/logger.hpp>

#include "runners/opencv/allocator.hpp"
#include "runners/opencv/devices.hpp"
#include "runners/opencv/release.hpp"
#include "runners/protocol/onnx_writer.hpp"
#include "runners/worker/launch_log.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace bcast::opencv {
namespace {

/// OpenCV buries a message under a version, a path and a line number, once for each time that it was rethrown.
std::string plain_message(const cv::Exception& error) {
    constexpr std::string_view place_end = ": error: ";
    std::string message = replace_all("\n" + error.err, "\n> ", "\n");
    for (size_t start = 0; (start = message.find("OpenCV(", start)) != std::string::npos;) {
        const size_t end = message.find(place_end, start);
        if (end == std::string::npos) break;
        message.erase(start, end + place_end.size() - start);
    }
    return std::string(trim(message)) + " in " + error.func;
}

template <class Call>
auto with_plain_errors(Call call) {
    try {
        return call();
    } catch (const cv::Exception& error) {
        throw std::runtime_error(plain_message(error));
    }
}

/// Without the kernels that only move or convert data, which run wherever the node does.
std::vector<std::string> computing_launches() {
    std::vector<std::string> kernels = take_launches();
    std::erase_if(kernels, [](const std::string& kernel) {
        constexpr std::array helpers{"convert", "copy", "set", "fp32_to_fp16", "fp16_to_fp32"};
        return std::any_of(helpers.begin(), helpers.end(),
                           [&](const char* helper) { return kernel.starts_with(helper); });
    });
    return kernels;
}

class NetSession : public Session {
public:
    NetSession(const Device& device, bool launches_watched, std::span<const Trial> trials)
        : device_(device), launches_watched_(launches_watched) {
        const Case& item = *trials.front().item;
        for (size_t i = 0; i < trials.size(); ++i) {
            const std::string suffix = name_suffix(i, trials.size());
            for (const NamedTensor& input : trials[i].graph.inputs) input_names_.push_back(input.name + suffix);
            layer_names_.push_back((item.has("via") ? "" : "onnx_node!") + std::string(subject_name) + suffix);
            output_names_.push_back(item.has("via") ? layer_names_.back() : std::string(output_name) + suffix);
        }
        net_ = item.has("via") ? from_layers(trials) : read_onnx(onnx_model(trials), device.name != "cpu");
        if (device.name != "cpu") {
            net_.setPreferableBackend(device.backend);
            net_.setPreferableTarget(device.target);
        }
        if (item.has("opt")) net_.enableFusion(false);
    }

    std::vector<Tensor> run(std::span<const Trial> trials) override {
        return with_plain_errors([&] {
            feed(trials);
            if (launches_watched_) take_launches();
            if (trials.size() == 1) {
                outputs_.assign(1, net_.forward(output_names_.front()));
            } else {
                net_.forward(outputs_, output_names_);
            }
            if (placements_.empty() || launches_watched_ || trials.front().item->has("then")) {
                placements_ =
                    device_.placements(device_, {net_, trials, layer_names_, computing_launches(), launches_watched_});
            }
            std::vector<Tensor> tensors;
            tensors.reserve(outputs_.size());
            for (cv::Mat& output : outputs_) {
                if (!output.empty() && !output.isContinuous()) output = output.clone();
                tensors.push_back(to_tensor(output));
            }
            return tensors;
        });
    }

    void run_again(std::span<const Trial> /*trials*/) override { net_.forward(output_names_.front()); }

    Placement placement(size_t trial) override { return placements_.at(trial); }

private:
    cv::dnn::Net from_layers(std::span<const Trial> trials) {
        cv::dnn::Net net;
        net.setInputsNames(input_names_);
        int first_input = 0;
        for (size_t i = 0; i < trials.size(); ++i) {
            const Graph& graph = trials[i].graph;
            if (graph.nodes.size() > 1 || !graph.constants.empty())
                throw Unsupported("via=layer takes runtime inputs only");
            cv::dnn::LayerParams parameters;
            parameters.set("operation", layer_operation(*trials[i].item->op));
            const int layer = net.addLayer(layer_names_[i], "NaryEltwise", parameters);
            int pin = 0;
            for (const std::string& name : graph.nodes.front().inputs) {
                net.connect(0, first_input + static_cast<int>(find_named(graph.inputs, name) - graph.inputs.data()),
                            layer, pin++);
            }
            first_input += static_cast<int>(graph.inputs.size());
        }
        return net;
    }

    void feed(std::span<const Trial> trials) {
        auto name = input_names_.begin();
        for (const Trial& trial : trials) {
            for (const NamedTensor& input : trial.graph.inputs) {
                Tensor converted;
                net_.setInput(to_mat(input.tensor, trial.item->has("feed"), converted), *name++);  // Makes a copy.
            }
        }
    }

    const Device& device_;
    bool launches_watched_;
    cv::dnn::Net net_;
    std::vector<std::string> input_names_;
    std::vector<std::string> layer_names_;
    std::vector<std::string> output_names_;
    std::vector<cv::Mat> outputs_;
    std::vector<Placement> placements_;
};

class DnnEngine : public Engine {
public:
    explicit DnnEngine(const Device& device) : device_(device) {
        // It would put another engine behind the target's name.
        unsetenv("OPENCV_FORCE_DNN_ENGINE");
        cv::utils::logging::setLogLevel(cv::utils::logging::LOG_LEVEL_SILENT);
        cv::setNumThreads(1);
        guard_matrices();
        opened_ = device.open(device);
        traits.precision = device.target == cv::dnn::DNN_TARGET_CUDA_FP16 ? Type::f16 : Type::f64;
        traits.limits = {!has_real_tensors, !has_real_tensors};
        traits.keys = {"opt", "threads", "via"};
        if (!has_real_tensors) traits.keys.emplace_back("feed");
        traits.share = device.overhead == Overhead::none ? 8 : device.overhead == Overhead::per_process ? 128 : 1;
    }

    Description describe() const override {
        Description description{
            {"engine", "OpenCV " + cv::getVersionString()},
            {"build", "revision " + build_setting("Version control") + ", built " + build_setting("Timestamp")},
            {"device", opened_.model},
            {"backend id", std::to_string(device_.backend)},
            {"target id", std::to_string(device_.target)}};
        if (is_cuda()) {
            description.emplace_back("placement", opened_.launches_watched
                                                      ? "from Net::dump(), confirmed by CUPTI"
                                                      : "from Net::dump() alone; CUPTI was not available");
        }
        if (has_two_engines && device_.name == "cpu")
            description.emplace_back("note", "Cases with via=layer run on the classic engine, whatever the target.");
        return description;
    }

    std::unique_ptr<Session> load(std::span<const Trial> trials) override {
        const Case& item = *trials.front().item;
        require_onnx_types(item);
        const int threads = item.number("threads");
        if (std::exchange(threads_, threads) != threads) cv::setNumThreads(threads);
        return with_plain_errors(
            [&] { return std::make_unique<NetSession>(device_, opened_.launches_watched, trials); });
    }

    bool shares(const Case& item) const override {
        // The importer treats lower ranks specially, and often refuses them.
        const auto is_matrix = [](const Operand& operand) { return operand.shape.size() >= 2; };
        return item.has("via") || std::all_of(item.operands.begin(), item.operands.end(), is_matrix);
    }

    bool is_healthy() override {
        try {
            if (is_cuda()) cv::cuda::Stream::Null().waitForCompletion();
            return true;
        } catch (const cv::Exception&) {
            return false;
        }
    }

private:
    bool is_cuda() const { return device_.backend == cv::dnn::DNN_BACKEND_CUDA; }

    Device device_;
    OpenedDevice opened_;
    int threads_ = 1;
};

}  // namespace
}  // namespace bcast::opencv

int main(int argc, char** argv) {
    using namespace bcast;
    const std::vector<opencv::Device> devices = opencv::devices();
    Runner runner;
    runner.engine = "opencv";
    runner.version = cv::format("%d.%d.%d", cv::getVersionMajor(), cv::getVersionMinor(), cv::getVersionRevision());
    runner.devices = [&] {
        std::vector<DeviceEntry> entries;
        entries.reserve(devices.size());
        for (const opencv::Device& device : devices)
            entries.push_back({std::string(device.name), device.overhead, why_absent(device)});
        return entries;
    };
    runner.open = [&](const std::string& name) {
        return std::make_unique<opencv::DnnEngine>(require_named(devices, "device", name));
    };
    runner.min_rank = opencv::has_real_tensors ? 0 : 2;
    return worker_main(argc, argv, runner);
}
