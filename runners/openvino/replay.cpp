#include "runners/replay.hpp"

#include "runners/openvino/c_api.hpp"

namespace replay {
namespace {

struct Engine {
    void *core, *model, *compiled, *request;

    static void check(int status) {
        if (status != 0) throw std::runtime_error(ov_get_last_err_msg());
    }

    Engine() {
        const bool cpu = word_named("device") == "cpu";
        check(ov_core_create(&core));
        // From memory, as when the fault was found: OpenVINO converts a file by another path.
        const std::vector<char> bytes = bytes_in("model.onnx");
        check(ov_core_read_model_from_memory_buffer(core, bytes.data(), bytes.size(), nullptr, &model));
        check(ov_core_compile_model(core, model, cpu ? "CPU" : "GPU", cpu ? 4U : 2U, &compiled,
                                    "INFERENCE_PRECISION_HINT", "f32", "INFERENCE_NUM_THREADS",
                                    word_named("threads").c_str()));
        check(ov_compiled_model_create_infer_request(compiled, &request));
    }

    Tensor run(std::vector<Tensor> inputs) {
        void *tensor, *data;
        for (Tensor& input : inputs) {
            check(ov_infer_request_get_tensor(request, input.name.c_str(), &tensor));
            if (!input.shape.empty())
                check(ov_tensor_set_shape(tensor, {int64_t(input.shape.size()), input.shape.data()}));
            check(ov_tensor_data(tensor, &data));
            std::memcpy(data, input.bytes.data(), input.bytes.size());
        }
        check(ov_infer_request_infer(request));
        ov_shape shape{0, nullptr};
        size_t size;
        check(ov_infer_request_get_tensor(request, "out", &tensor));
        ov_tensor_get_shape(tensor, &shape);  // Fails for rank 0.
        check(ov_tensor_get_byte_size(tensor, &size) || ov_tensor_data(tensor, &data));
        return {"out",
                static_cast<Type>(number_named("output_type")),
                {shape.dims, shape.dims + shape.rank},
                {static_cast<char*>(data), static_cast<char*>(data) + size}};
    }
};

}  // namespace
}  // namespace replay

int main() {
    return replay::main_with<replay::Engine>();
}
