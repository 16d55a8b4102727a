// A complete runner. Its engine is Eigen's Tensor module: Add, Sub, Mul and Div of f32, up to rank 5.

#include <unsupported/Eigen/CXX11/Tensor>

#include "runners/engine.hpp"
#include "support/error.hpp"

namespace {

constexpr size_t rank = 5;
using Extents = Eigen::array<Eigen::Index, rank>;
using View = Eigen::TensorMap<Eigen::Tensor<float, rank, Eigen::RowMajor>>;

View view_of(const bcast::Tensor& tensor) {
    Extents extents{};
    for (size_t depth = 0; depth < rank; ++depth)
        extents[rank - 1 - depth] = bcast::extent_from_end(tensor.shape, depth);
    return {reinterpret_cast<float*>(tensor.data.get()), extents};
}

const bcast::Tensor& operand(const bcast::Graph& graph, size_t position) {
    const std::string& name = graph.nodes.front().inputs[position];
    const bcast::NamedTensor* input = bcast::find_named(graph.inputs, name);
    return (input != nullptr ? input : bcast::find_named(graph.constants, name))->tensor;
}

class EigenSession : public bcast::Session {
public:
    std::vector<bcast::Tensor> run(std::span<const bcast::Trial> trials) override {
        const bcast::Graph& graph = trials.front().graph;
        const View a = view_of(operand(graph, 0));
        const View b = view_of(operand(graph, 1));
        Extents a_copies{};
        Extents b_copies{};
        bcast::Shape shape;
        for (size_t axis = 0; axis < rank; ++axis) {
            a_copies[axis] = a.dimension(axis) == 1 ? b.dimension(axis) : 1;
            b_copies[axis] = b.dimension(axis) == 1 ? a.dimension(axis) : 1;
            const int64_t extent = a.dimension(axis) * a_copies[axis];
            // Any exception but Unsupported is a refusal, which is the right answer to incompatible shapes.
            if (extent != b.dimension(axis) * b_copies[axis]) throw std::invalid_argument("incompatible shapes");
            if (axis + graph.output_rank >= rank) shape.push_back(extent);
        }
        bcast::Tensor output = bcast::Tensor::allocate(bcast::Type::f32, shape);
        const std::string_view op = graph.nodes.front().op;
        if (op == "Add") view_of(output) = a.broadcast(a_copies) + b.broadcast(b_copies);
        if (op == "Sub") view_of(output) = a.broadcast(a_copies) - b.broadcast(b_copies);
        if (op == "Mul") view_of(output) = a.broadcast(a_copies) * b.broadcast(b_copies);
        if (op == "Div") view_of(output) = a.broadcast(a_copies) / b.broadcast(b_copies);
        return {output};
    }

    // An engine that can fall back must say here, from its own account, where the node ran.
    bcast::Placement placement(size_t /*trial*/) override { return {true}; }
};

class EigenEngine : public bcast::Engine {
public:
    bcast::Description describe() const override { return {{"engine", "Eigen"}, {"device", bcast::processor_name()}}; }

    std::unique_ptr<bcast::Session> load(std::span<const bcast::Trial> trials) override {
        const bcast::Case& item = *trials.front().item;
        const std::string_view op = item.op->name;
        if (op != "add" && op != "sub" && op != "mul" && op != "div") throw bcast::Unsupported("no such op");
        if (item.type() != bcast::Type::f32 || item.has_mixed_types()) throw bcast::Unsupported("only f32");
        if (item.has_neighbours() || trials.front().graph.output_rank > rank) throw bcast::Unsupported("no such graph");
        return std::make_unique<EigenSession>();
    }
};

}  // namespace

int main(int argc, char** argv) {
    const auto devices = [] { return std::vector<bcast::DeviceEntry>{{"cpu"}}; };
    const auto open = [](const std::string& /*device*/) { return std::make_unique<EigenEngine>(); };
    const std::string version = std::to_string(EIGEN_WORLD_VERSION) + "." + std::to_string(EIGEN_MAJOR_VERSION);
    return bcast::worker_main(argc, argv, {"eigen", version, devices, open});
}
