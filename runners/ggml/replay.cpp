#include "runners/replay.hpp"

#include <dlfcn.h>
#include <ggml-alloc.h>
#include <ggml-backend.h>

#include <array>
#include <filesystem>
#include <map>

namespace replay {
namespace {

// ggml reads no ONNX, so this builds the graph by hand.
struct Engine {
    const std::vector<std::vector<std::string>> nodes = lines_named("node");  // Result, op, operands.
    const std::map<Type, ggml_type> types{{f32, GGML_TYPE_F32}, {f16, GGML_TYPE_F16}, {bf16, GGML_TYPE_BF16},
                                          {f64, GGML_TYPE_F64}, {i8, GGML_TYPE_I8},   {i16, GGML_TYPE_I16},
                                          {i32, GGML_TYPE_I32}, {i64, GGML_TYPE_I64}};
    ggml_backend_t backend = nullptr;
    ggml_context* context = nullptr;
    std::map<std::string, ggml_tensor*> values;
    std::array<int64_t, 4> widest{};
    size_t rank = 0;

    Engine() {
        Dl_info library{};  // Loadable backends lie beside it.
        dladdr(dlsym(RTLD_DEFAULT, "ggml_backend_load_all"), &library);
        ggml_backend_load_all_from_path(std::filesystem::path(library.dli_fname).parent_path().c_str());
        if (ggml_backend_reg_count() == 0) ggml_backend_load_all();
        const std::string device = word_named("device");
        backend = ggml_backend_init_by_name(device.c_str(), nullptr);
        if (!backend) backend = ggml_backend_init_by_name((device + "0").c_str(), nullptr);
        if (!backend) throw std::runtime_error("no such device; for Mesa's lavapipe set GGML_VK_VISIBLE_DEVICES=0");
        const auto set_threads = ggml_backend_reg_get_proc_address(
            ggml_backend_dev_backend_reg(ggml_backend_get_device(backend)), "ggml_backend_set_n_threads");
        if (set_threads) reinterpret_cast<ggml_backend_set_n_threads_t>(set_threads)(backend, number_named("threads"));
    }

    static size_t offset(const ggml_tensor* t, int64_t i) {
        return i % t->ne[0] * t->nb[0] + i / t->ne[0] % t->ne[1] * t->nb[1] +
               i / t->ne[0] / t->ne[1] % t->ne[2] * t->nb[2] + i / t->ne[0] / t->ne[1] / t->ne[2] * t->nb[3];
    }

    void add_leaves(const std::vector<Tensor>& leaves) {
        for (const Tensor& leaf : leaves) {
            std::vector<int64_t> ne(leaf.shape.rbegin(), leaf.shape.rend());
            const bool is_shape = word_named("op") == "expand" && leaf.name == "b",
                       permuted = leaf.name == word_named("permute");
            if (is_shape) ne.clear();
            for (size_t i = leaf.size(); is_shape && i-- > 0;)
                ne.push_back(reinterpret_cast<const int64_t*>(leaf.bytes.data())[i]);
            rank = std::max(rank, ne.size());
            ne.resize(4, 1);
            for (int axis = 0; axis < 4; ++axis) widest[axis] = ne[axis] == 1 ? widest[axis] : ne[axis];
            if (is_shape) continue;
            if (permuted) std::swap(ne[0], ne[1]);
            const bool overlaps = word_named("overlap") == "on" && leaf.name.size() == 1,
                       shifted = leaf.name == word_named("offset");
            const size_t row = (ne[0] + 2 * shifted) * leaf.width(),
                         first = overlaps && leaf.name == "b" ? leaf.size() / 2 : shifted;
            ggml_tensor* tensor = overlaps && leaf.name == "b"
                                      ? values["a"]->view_src
                                      : ggml_new_tensor_4d(context, types.at(leaf.type), ne[0] + 2 * shifted, ne[1],
                                                           ne[2], ne[3] * (1 + overlaps));
            if (overlaps || shifted)
                tensor = ggml_view_4d(context, tensor, ne[0], ne[1], ne[2], ne[3], row, row * ne[1],
                                      row * ne[1] * ne[2], first * leaf.width());
            values[leaf.name] = permuted ? ggml_transpose(context, tensor) : tensor;
        }
    }

    ggml_tensor* add_nodes() {
        ggml_tensor* out = nullptr;
        const bool in_place = word_named("inplace") == "on";
        for (const auto& node : nodes) {
            const std::string& op = node[1];
            const auto binary = op == "Add"   ? (in_place ? ggml_add_inplace : ggml_add)
                                : op == "Sub" ? (in_place ? ggml_sub_inplace : ggml_sub)
                                : op == "Mul" ? (in_place ? ggml_mul_inplace : ggml_mul)
                                              : (in_place ? ggml_div_inplace : ggml_div);
            out = values[node[0]] =
                op == "Relu"     ? ggml_relu(context, values[node[2]])
                : op == "Expand" ? ggml_repeat_4d(context, values["a"], widest[0], widest[1], widest[2], widest[3])
                : op == "MatMul" ? ggml_mul_mat(context, ggml_cont(context, ggml_transpose(context, values[node[3]])),
                                                values[node[2]])
                                 : binary(context, values[node[2]], values[node[3]]);
            if (op == "MatMul") ggml_mul_mat_set_prec(out, GGML_PREC_F32);
            if (!ggml_backend_supports_op(backend, out)) throw std::runtime_error("the backend declines the op");
        }
        return out;
    }

    Tensor run(std::vector<Tensor> leaves) {
        for (const Tensor& constant : tensors_named("constant")) leaves.push_back(constant);
        context = ggml_init({1 << 20, nullptr, true});
        widest = {1, 1, 1, 1};
        add_leaves(leaves);
        ggml_tensor* out = add_nodes();
        ggml_cgraph* graph = ggml_new_graph(context);
        ggml_build_forward_expand(graph, out);
        ggml_backend_alloc_ctx_tensors(context, backend);
        for (const Tensor& leaf : leaves) {
            for (size_t i = 0; values.count(leaf.name) && i < leaf.size(); ++i)
                ggml_backend_tensor_set(values[leaf.name], &leaf.bytes[i * leaf.width()], offset(values[leaf.name], i),
                                        leaf.width());
        }
        ggml_backend_graph_compute(backend, graph);
        Tensor result{"out", f32, {}, {}};
        for (const auto& [type, own] : types) result.type = own == out->type ? type : result.type;
        for (size_t axis = rank; axis-- > 0;) result.shape.push_back(axis < 4 ? out->ne[axis] : 1);
        result.bytes.resize(result.size() * result.width());
        for (size_t i = 0; i < result.size(); ++i)
            ggml_backend_tensor_get(out, &result.bytes[i * result.width()], offset(out, i), result.width());
        return result;
    }
};

}  // namespace
}  // namespace replay

int main() {
    return replay::main_with<replay::Engine>();
}
