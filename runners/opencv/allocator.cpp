#include "runners/opencv/allocator.hpp"

#include <opencv2/core/mat.hpp>

#include "runners/worker/guarded_memory.hpp"

namespace bcast::opencv {
namespace {

class GuardedAllocator : public cv::MatAllocator {
public:
    cv::UMatData* allocate(int dims, const int* sizes, int type, void* data, size_t* steps, cv::AccessFlag access,
                           cv::UMatUsageFlags usage) const override {
        if (data != nullptr) return cv::Mat::getStdAllocator()->allocate(dims, sizes, type, data, steps, access, usage);
        size_t size = CV_ELEM_SIZE(type);
        for (int axis = dims - 1; axis >= 0; --axis) {
            if (steps != nullptr) steps[axis] = size;
            size *= sizes[axis];
        }
        auto* bytes = static_cast<uchar*>(allocate_guarded(size));
        auto* record = new cv::UMatData(this);
        record->data = record->origdata = bytes;
        record->size = size;
        return record;
    }

    bool allocate(cv::UMatData* record, cv::AccessFlag /*access*/, cv::UMatUsageFlags /*usage*/) const override {
        return record != nullptr;
    }

    void deallocate(cv::UMatData* record) const override {
        if (record == nullptr) return;
        release_guarded(record->origdata);
        delete record;
    }
};

}  // namespace

void guard_matrices() {
    // Never destroyed: OpenCV's own statics may hold matrices until after ours are gone.
    static auto* const allocator = new GuardedAllocator;
    cv::Mat::setDefaultAllocator(allocator);
}

}  // namespace bcast::opencv
