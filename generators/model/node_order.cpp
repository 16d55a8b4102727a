#include "generators/model/node_order.hpp"

#include <set>
#include <unordered_map>

#include "support/error.hpp"
#include "support/text.hpp"

namespace bcast {

std::vector<std::string> reads_of(const onnx::NodeProto& node) {
    std::vector<std::string> names(node.input().begin(), node.input().end());
    for (const onnx::AttributeProto& attribute : node.attribute()) {
        std::set<std::string> own;
        for (const onnx::ValueInfoProto& input : attribute.g().input()) own.insert(input.name());
        for (const onnx::TensorProto& tensor : attribute.g().initializer()) own.insert(tensor.name());
        for (const onnx::NodeProto& inner : attribute.g().node())
            own.insert(inner.output().begin(), inner.output().end());
        const auto add = [&](const std::string& name) {
            if (own.insert(name).second) names.push_back(name);
        };
        for (const onnx::NodeProto& inner : attribute.g().node()) {
            for (const std::string& name : reads_of(inner)) add(name);
        }
        for (const onnx::ValueInfoProto& output : attribute.g().output()) add(output.name());
    }
    return names;
}

bool sort_nodes(onnx::GraphProto& graph) {
    std::unordered_map<std::string, int> producers;
    for (int i = 0; i < graph.node_size(); ++i) {
        for (const std::string& output : graph.node(i).output()) {
            if (!output.empty() && !producers.emplace(output, i).second)
                throw InputError("the model is invalid: two nodes write " + one_line(output, 200));
        }
    }
    std::vector<std::vector<int>> readers(graph.node_size());
    std::vector<int> waiting_for(graph.node_size());
    std::set<int> ready;
    for (int i = 0; i < graph.node_size(); ++i) {
        for (const std::string& name : reads_of(graph.node(i))) {
            if (!name.empty() && producers.contains(name)) readers[producers[name]].push_back(i), ++waiting_for[i];
        }
        if (waiting_for[i] == 0) ready.insert(i);
    }
    google::protobuf::RepeatedPtrField<onnx::NodeProto> sorted;
    bool has_moved = false;
    while (!ready.empty()) {
        const int next = ready.extract(ready.begin()).value();
        has_moved = has_moved || next != sorted.size();
        *sorted.Add() = std::move(*graph.mutable_node(next));
        for (const int reader : readers[next]) {
            if (--waiting_for[reader] == 0) ready.insert(reader);
        }
    }
    if (sorted.size() != graph.node_size()) throw InputError("the model's nodes read from each other in a cycle");
    graph.mutable_node()->Swap(&sorted);
    return has_moved;
}

}  // namespace bcast
