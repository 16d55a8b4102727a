#include <opencv2/core/cuda.hpp>
#include <opencv2/core/utils/logger.hpp>

#include "runners/opencv/allocator.hpp"
#include "runners/opencv/devices.hpp"
#include "runners/opencv/net.hpp"
#include "runners/opencv/release.hpp"
#include "runners/protocol/onnx_writer.hpp"
#include "runners/worker/cuda_driver.hpp"
#include "runners/worker/cuda_guard.hpp"
#include "semantics/case_id.hpp"
#include "support/error.hpp"

namespace bcast::opencv {
namespace {

/// Notes each computing launch of one `forward`, and how many layers had finished by then. OpenCV times a layer when it
/// ends, and forgets all times when shapes change.
class LaunchTimer {
public:
    explicit LaunchTimer(cv::dnn::Net& net) : net_(net) {}

    void note(const Launch& launch, bool shapes_are_new) {
        if (is_helper_kernel(launch.kernel)) return;
        const std::vector<double> times = shapes_are_new ? layer_times() : std::vector<double>();
        launches.push_back({launch, times.size() - std::ranges::count(times, 0.0)});
    }

    LaunchesByLayer by_layer() {
        const std::vector<double> times = layer_times();
        const std::vector<std::string> names = net_.getLayerNames();
        std::vector<std::string> ran;
        for (size_t i = 0; i < std::min(times.size(), names.size()); ++i) {
            if (times[i] != 0) ran.push_back(names[i]);
        }
        return lay_to_layers(launches, ran);
    }

    std::vector<TimedLaunch> launches;

private:
    std::vector<double> layer_times() {
        std::vector<double> times;
        try {
            net_.getPerfProfile(times);
        } catch (const std::exception&) {
            // It has none while it sets the net up, and nothing may be thrown through a driver.
        }
        return times;
    }

    cv::dnn::Net& net_;
};

class NetSession : public Session {
public:
    NetSession(const Device& device, const OpenedDevice& opened, std::span<const Trial> trials)
        : device_(device),
          opened_(opened),
          net_(std::in_place, device, trials, trials.front().item->has("via") ? "" : onnx_model(trials)) {}
    NetSession(const NetSession&) = delete;
    NetSession& operator=(const NetSession&) = delete;

    ~NetSession() override {
        net_.reset();
        if (opened_.memory_guarded) check_cuda_guard();
    }

    std::vector<Tensor> run(std::span<const Trial> trials) override {
        const bool shapes_are_new =
            trials_.empty() || (trials.front().item->has("then") && shapes_text(*trials.front().item) != shapes_);
        trials_ = trials;
        if (trials.front().item->has("then")) shapes_ = shapes_text(*trials.front().item);
        if (shapes_are_new) placements_.clear();
        net_->feed(trials);
        opened_.launches_watched ? forward_watched(shapes_are_new) : net_->forward();
        return net_->outputs();
    }

    void run_again(std::span<const Trial> /*trials*/) override { net_->forward(); }

    Placement placement(size_t trial) override {
        if (launches_changed_) return {false, "", "a later run of the net launched fewer kernels", true};
        if (placements_.empty()) {
            placements_ = calling_opencv([&] {
                return device_.placements(
                    device_, {net_->net, trials_, net_->layer_names, opened_.launches_watched ? &by_layer_ : nullptr});
            });
        }
        return placements_.at(trial);
    }

private:
    void forward_watched(bool shapes_are_new) {
        LaunchTimer timer(net_->net);
        const LaunchListener listener([&](const Launch& launch) { timer.note(launch, shapes_are_new); });
        net_->forward();
        launches_changed_ = !shapes_are_new && !repeats(launches_, timer.launches);
        if (!shapes_are_new) return;
        by_layer_ = timer.by_layer();
        launches_ = std::move(timer.launches);
    }

    const Device& device_;
    const OpenedDevice& opened_;
    std::optional<CaseNet> net_;
    std::span<const Trial> trials_;
    std::string shapes_;
    std::vector<TimedLaunch> launches_;
    LaunchesByLayer by_layer_;
    bool launches_changed_ = false;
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
        traits.marks_refusals = true;
        traits.keys = {"declared", "opt", "threads", "via"};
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
            description.emplace_back("device memory",
                                     opened_.memory_guarded ? "poisoned, with guard bands" : "not guarded");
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
        return std::make_unique<NetSession>(device_, opened_, trials);
    }

    void run_model(const ModelCall& call, const TakeOutput& take) override {
        CaseNet net(device_, call);
        net.forward();
        for (const Tensor& output : net.outputs()) take(output);
    }

    bool shares(const Case& item) const override {
        // The importer treats lower ranks specially, and often refuses them.
        const auto is_matrix = [](const Operand& operand) { return operand.shape.size() >= 2; };
        return item.has("via") || std::ranges::all_of(item.operands, is_matrix);
    }

    bool is_healthy() override {
        try {
            if (is_cuda()) cv::cuda::Stream::Null().waitForCompletion();
            return true;
        } catch (const cv::Exception&) {
            return false;
        }
    }

    std::optional<int64_t> free_device_bytes() override { return is_cuda() ? free_cuda_bytes() : std::nullopt; }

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
            entries.push_back({std::string(device.name), device.overhead, why_absent(device),
                               device.target != cv::dnn::DNN_TARGET_CPU});
        return entries;
    };
    runner.open = [&](const std::string& name) {
        return std::make_unique<opencv::DnnEngine>(require_named(devices, "device", name));
    };
    runner.open_bare = [&](const std::string& name) -> BareRun {
        cv::utils::logging::setLogLevel(cv::utils::logging::LOG_LEVEL_SILENT);
        cv::setNumThreads(1);
        return [&device = require_named(devices, "device", name)](const Trial& trial, const std::string& model) {
            opencv::CaseNet net(device, {&trial, 1}, model);
            net.feed({&trial, 1});
            net.forward();
        };
    };
    runner.min_rank = opencv::has_real_tensors ? 0 : 2;
    return worker_main(argc, argv, runner);
}
