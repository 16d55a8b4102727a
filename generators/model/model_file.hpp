#pragma once

#include <onnx/onnx_pb.h>

#include <functional>
#include <set>

#include "support/files.hpp"

namespace bcast {

/// What one protobuf message can hold, with some room to spare.
constexpr int64_t largest_model_bytes = 2'000'000'000;

/// An ONNX file. Large tensors stay on disk until a part of the model needs them.
class ModelFile {
public:
    /// Throws InputError, also for weights that are missing or lie outside the model's folder.
    explicit ModelFile(const Path& file);

    const Path& path() const { return path_; }
    /// The model, with a reference in place of the data of each large tensor.
    const onnx::ModelProto& outline() const { return outline_; }
    /// Relative to the model's folder.
    const std::set<Path>& weight_files() const { return weight_files_; }

    /// Puts the data in place of a reference.
    void fill(onnx::TensorProto& tensor) const;
    /// An outline that was made from this one, as a whole file. With `keep_external`, it refers to the same weight
    /// files.
    std::string bytes_of(onnx::ModelProto model, bool keep_external = false) const;

private:
    void check_reference(const onnx::TensorProto& tensor);

    Path path_;
    std::shared_ptr<const char> mapping_;
    size_t size_ = 0;
    onnx::ModelProto outline_;
    std::set<Path> weight_files_;
};

void for_each_tensor(onnx::ModelProto& model, const std::function<void(onnx::TensorProto&)>& visit);

/// Of the data that a tensor refers to. 0 if it holds its own.
int64_t referred_bytes(const onnx::TensorProto& tensor);
int64_t referred_bytes(onnx::ModelProto& model);

}  // namespace bcast
