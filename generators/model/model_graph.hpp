#pragma once

#include "generators/model/graph_walk.hpp"
#include "generators/model/model_file.hpp"

namespace bcast {

/// The names of a quantised tensor's scale and zero point, which are constants of one element.
struct Quantisation {
    std::string scale;
    std::string zero;  ///< May be empty.
};

/// A broadcasting node of the main graph, as it is judged in its place.
struct Site {
    size_t listed;  ///< In `ModelGraph::nodes`.
    int position;   ///< In the graph.
    onnx::NodeProto node;
    const Op* op;
    std::vector<std::string> operands;
    /// Its output; or, between DequantizeLinear and QuantizeLinear, the latter's, since engines fuse all three.
    std::string result;
};

/// A model with no functions at one set of extents, and what follows from that.
class ModelGraph {
public:
    ModelGraph(const ModelFile& source, onnx::ModelProto flat, Extents given);
    ModelGraph(const ModelGraph&) = delete;
    ModelGraph& operator=(const ModelGraph&) = delete;

    const Known& known(const std::string& tensor) const;
    /// The position of the node that computes it, or -1.
    int producer(const std::string& tensor) const;
    /// What a node takes from the main graph, in its subgraphs too.
    const std::vector<std::string>& reads(int position) const { return reads_[position]; }
    const onnx::TensorProto* initializer(const std::string& tensor) const;
    const Quantisation* quantisation(const std::string& tensor) const;

    /// The values of a constant, dequantised, where no engine is needed to tell them.
    std::optional<Tensor> constant(const std::string& tensor) const;
    /// The distance between a quantised tensor's values, also once it is dequantised. Else 0.
    double step(const std::string& tensor) const;
    /// The least and the greatest value of a quantised tensor.
    std::pair<double, double> limits(const std::string& tensor) const;

    /// Whether it is computed at run time, and any engine can take or give it: floats, or quantised floats.
    bool is_real(const std::string& tensor) const;

    const ModelFile& file;
    const onnx::ModelProto model;
    const Extents extents;
    std::vector<ModelNode> nodes;
    std::vector<Site> sites;
    std::vector<std::string> inputs;  ///< Those that no initializer gives.
    std::vector<std::string> outputs;
    Type precision = Type::f32;  ///< The narrowest type of floats that it computes in.
    bool has_quantised = false;

private:
    void index_nodes();
    void add_site(const VisitedNode& visited);
    std::optional<Tensor> stored(const std::string& tensor) const;
    std::optional<Tensor> dequantised(const onnx::NodeProto& node, int position, int64_t axis) const;

    KnownValues known_;
    std::unordered_map<std::string, int> producers_;
    std::unordered_map<std::string, int> initializers_;
    std::unordered_map<std::string, std::pair<int, int>> dequantisers_;  ///< A node that has the scale, and the input.
    std::unordered_map<std::string, Quantisation> quantisations_;
    std::vector<std::vector<std::string>> reads_;
};

}  // namespace bcast
