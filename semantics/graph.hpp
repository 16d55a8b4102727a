#pragma once

#include <string>
#include <variant>
#include <vector>

#include "semantics/tensor.hpp"

namespace bcast {

struct Attribute {
    std::string name;
    std::variant<int64_t, float, std::string, std::vector<int64_t>> value;
};

/// An ONNX operator. The node and its one output share a name.
struct Node {
    std::string name;
    std::string_view op;
    std::vector<std::string> inputs;
    std::vector<Attribute> attributes = {};
    std::string_view domain = {};  ///< Empty for ONNX's own ops.
};

struct NamedTensor {
    std::string name;
    Tensor tensor;
};

/// The name of the node under test.
constexpr std::string_view subject_name = "tested";

/// What an engine is asked to compute, with the data. The last node gives the output.
struct Graph {
    std::vector<NamedTensor> inputs;
    std::vector<NamedTensor> constants;
    std::vector<Node> nodes;
    Type output_type = Type::f32;
    size_t output_rank = 0;
    int opset = 18;

    /// Each returns the name by which nodes refer to what it added.
    std::string input(std::string name, Tensor tensor) {
        return inputs.emplace_back(NamedTensor{std::move(name), std::move(tensor)}).name;
    }
    std::string constant(std::string name, Tensor tensor) {
        return constants.emplace_back(NamedTensor{std::move(name), std::move(tensor)}).name;
    }
    std::string node(Node added) { return nodes.emplace_back(std::move(added)).name; }
};

}  // namespace bcast
