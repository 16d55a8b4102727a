// The loop that bcast is measured against: one thread, a fresh net for each case, one run, no check, no isolation.
// It prints the seconds spent inside the engine's calls, so making the models and the values is not charged to it.
// Usage: bare-loop DEVICE < ids

#include <chrono>
#include <iostream>

#include "runners/protocol/onnx_writer.hpp"
#include "semantics/case_id.hpp"

#ifdef BCAST_BARE_OPENVINO
#include "runners/openvino/c_api.hpp"

void run_once(const bcast::Trial& /*trial*/, const std::string& bytes, const std::string& /*device*/) {
    static void* const core = [] {
        void* made = nullptr;
        ov_core_create(&made);
        return made;
    }();
    void* model = nullptr;
    void* compiled = nullptr;
    void* request = nullptr;
    if (ov_core_read_model_from_memory_buffer(core, bytes.data(), bytes.size(), nullptr, &model) == 0 &&
        ov_core_compile_model(core, model, "CPU", 2, &compiled, "INFERENCE_NUM_THREADS", "1") == 0 &&
        ov_compiled_model_create_infer_request(compiled, &request) == 0) {
        ov_infer_request_infer(request);
    }
    ov_infer_request_free(request);
    ov_compiled_model_free(compiled);
    ov_model_free(model);
}
#else
#include "runners/opencv/release.hpp"

void run_once(const bcast::Trial& trial, const std::string& bytes, const std::string& device) {
    using namespace bcast;
    [[maybe_unused]] static const bool single_threaded = (cv::setNumThreads(1), true);
    cv::dnn::Net net = trial.item->has("via") ? cv::dnn::Net() : opencv::read_onnx(bytes, device != "cpu");
    if (trial.item->has("via")) {
        cv::dnn::LayerParams parameters;
        parameters.set("operation", opencv::layer_operation(*trial.item->op));
        const int layer = net.addLayer("out", "NaryEltwise", parameters);
        net.setInputsNames({"a", "b"});
        for (int pin = 0; pin < 2; ++pin) net.connect(0, pin, layer, pin);
    }
    if (device == "cuda") {
        net.setPreferableBackend(cv::dnn::DNN_BACKEND_CUDA);
        net.setPreferableTarget(cv::dnn::DNN_TARGET_CUDA);
    }
    Tensor converted;
    for (const NamedTensor& input : trial.graph.inputs)
        net.setInput(opencv::to_mat(input.tensor, false, converted), input.name);
    net.forward("out");
}
#endif

int main(int argc, char** argv) try {
    using namespace bcast;
    std::chrono::duration<double> spent{};
    for (std::string id; std::getline(std::cin, id);) {
        const TrialSeries series(parse_case(id), id);
        const Trial trial = series[0];
        const std::string bytes = onnx_model({&trial, 1});
        const auto start = std::chrono::steady_clock::now();
        try {
            run_once(trial, bytes, argc > 1 ? argv[1] : "cpu");
        } catch (const std::exception&) {
            std::cerr << "refused " << id << '\n';
        }
        spent += std::chrono::steady_clock::now() - start;
    }
    std::cout << spent.count() << '\n';
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 2;
}
