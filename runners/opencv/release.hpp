#pragma once

// Everything that differs between OpenCV releases.

#include <opencv2/dnn/dnn.hpp>

#include "runners/engine.hpp"

namespace bcast::opencv {

/// Before 5.0 a Mat has at least two dimensions, and a net computes every type in f32.
constexpr bool has_real_tensors = CV_VERSION_MAJOR >= 5;
constexpr bool has_two_engines = CV_VERSION_MAJOR >= 5;

/// Its message, without the version, path and line number that OpenCV adds each time that it is rethrown.
std::string plain_message(const cv::Exception& error);

/// As `in_engine`.
template <class Call>
auto calling_opencv(Call call) {
    try {
        return call();
    } catch (const cv::Exception& error) {
        throw Refused(plain_message(error));
    } catch (const std::exception& error) {
        throw Refused(error.what());
    }
}

/// `classic` asks for the engine that has backends. Otherwise OpenCV chooses, as it does for its users.
cv::dnn::Net read_onnx(const std::string& model, bool classic);
cv::dnn::Net read_onnx_file(const std::string& file, bool classic);
bool runs_new_engine(const cv::dnn::Net& net);

/// Shares the tensor's memory where it can. `as_row` gives rank 1 as [1,n] to a release that has no such rank.
cv::Mat to_mat(const Tensor& tensor, bool as_row, Tensor& converted);

/// Shares the matrix's memory.
Tensor to_tensor(const cv::Mat& mat);

/// The `operation` parameter of the NaryEltwise layer.
std::string layer_operation(const Op& op);

}  // namespace bcast::opencv
