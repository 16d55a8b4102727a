#include "runners/opencv/release.hpp"

#include <algorithm>
#include <climits>

#include "support/text.hpp"

namespace bcast::opencv {
namespace {

struct Depth {
    Type type;
    int depth;
};

constexpr std::array depths{
    Depth{Type::f32, CV_32F},   Depth{Type::f64, CV_64F},      Depth{Type::f16, CV_16F}, Depth{Type::i8, CV_8S},
    Depth{Type::u8, CV_8U},     Depth{Type::i16, CV_16S},      Depth{Type::u16, CV_16U}, Depth{Type::i32, CV_32S},
#if CV_VERSION_MAJOR >= 5
    Depth{Type::bf16, CV_16BF}, Depth{Type::boolean, CV_Bool}, Depth{Type::i64, CV_64S}, Depth{Type::u64, CV_64U},
    Depth{Type::u32, CV_32U},
#endif
};

#if CV_VERSION_MAJOR >= 5
constexpr size_t highest_rank = cv::MatShape::MAX_DIMS;
#else
constexpr size_t highest_rank = 32;
#endif

bool fits_in(Type narrower, const Tensor& tensor) {
    if (info(tensor.type).digits <= info(narrower).digits) return true;
    for (int64_t i = 0; i < tensor.size(); ++i) {
        if (rounded(narrower, tensor.at(i)) != tensor.at(i)) return false;
    }
    return true;
}

/// 4.x documents f32 inputs for every model. Values that f32 cannot hold go in as f64, so that OpenCV loses their
/// digits and not we.
Tensor as_fed(const Tensor& tensor) {
    if (has_real_tensors) return tensor;
    if (fits_in(Type::f32, tensor)) return tensor.converted(Type::f32);
    if (fits_in(Type::f64, tensor)) return tensor.converted(Type::f64);
    throw Unsupported("no Mat type holds integers beyond 2^53");
}

}  // namespace

std::string plain_message(const cv::Exception& error) {
    constexpr std::string_view place_end = ": error: ";
    std::string message = replace_all("\n" + error.err, "\n> ", "\n");
    for (size_t start = 0; (start = message.find("OpenCV(", start)) != std::string::npos;) {
        const size_t end = message.find(place_end, start);
        if (end == std::string::npos) break;
        message.erase(start, end + place_end.size() - start);
    }
    return std::string(trim(message)) + " in " + error.func;
}

#if CV_VERSION_MAJOR >= 5
cv::dnn::Net read_onnx(const std::string& model, bool classic) {
    // The overload for a vector ignores the choice of engine.
    cv::dnn::Net net = calling_opencv([&] {
        return cv::dnn::readNetFromONNX(model.data(), model.size(),
                                        classic ? cv::dnn::ENGINE_CLASSIC : cv::dnn::ENGINE_AUTO);
    });
    if (classic && runs_new_engine(net)) throw std::runtime_error("asked for the classic engine and got the new one");
    return net;
}

cv::dnn::Net read_onnx_file(const std::string& file, bool classic) {
    return calling_opencv(
        [&] { return cv::dnn::readNetFromONNX(file, classic ? cv::dnn::ENGINE_CLASSIC : cv::dnn::ENGINE_AUTO); });
}

bool runs_new_engine(const cv::dnn::Net& net) {
    return !net.getMainGraph().empty();
}
#else
cv::dnn::Net read_onnx(const std::string& model, bool /*classic*/) {
    return calling_opencv([&] { return cv::dnn::readNetFromONNX(model.data(), model.size()); });
}

cv::dnn::Net read_onnx_file(const std::string& file, bool /*classic*/) {
    return calling_opencv([&] { return cv::dnn::readNetFromONNX(file); });
}

bool runs_new_engine(const cv::dnn::Net& /*net*/) {
    return false;
}
#endif

cv::Mat to_mat(const Tensor& tensor, bool as_row, Tensor& converted) {
    if (tensor.shape.size() > highest_rank) throw Unsupported("a Mat cannot have so many dimensions");
    std::array<int, max_rank> sizes{1, 1};
    int rank = as_row && tensor.shape.size() == 1 ? 1 : 0;
    for (const int64_t extent : tensor.shape) {
        if (extent > INT_MAX) throw Unsupported("an extent of a Mat is an int");
        sizes[rank++] = static_cast<int>(extent);
    }
    converted = as_fed(tensor);
    const auto* depth = std::ranges::find_if(depths, [&](const Depth& each) { return each.type == converted.type; });
    return calling_opencv([&] {
        return cv::Mat(has_real_tensors ? rank : std::max(rank, 2), sizes.data(), depth->depth, converted.data.get());
    });
}

Tensor to_tensor(const cv::Mat& mat) {
    const auto* depth = std::ranges::find_if(depths, [&](const Depth& each) { return each.depth == mat.type(); });
    if (depth == depths.end())
        throw BadOutput(Status::wrong_type, "the output has Mat type " + cv::typeToString(mat.type()));
    // A Mat that was never given a shape has no elements, unlike a scalar.
    Shape shape(mat.dims == 0 && mat.empty() ? 1 : mat.dims);
    for (int axis = 0; axis < mat.dims; ++axis) shape[axis] = mat.size[axis];
    if (mat.data == nullptr && element_count(shape) > 0) throw BadOutput(Status::wrong_value, "the output has no data");
    return Tensor::view(depth->type, std::move(shape), mat.data);
}

std::string layer_operation(const Op& op) {
    if (op.has_parameter || op.onnx_name == "BitShift") throw NotApplicable("NaryEltwise has no such operation");
    if (op.name == "fmod") return "fmod";
    return replace_all(lower(op.onnx_name), "bitwise", "bitwise_");
}

}  // namespace bcast::opencv
