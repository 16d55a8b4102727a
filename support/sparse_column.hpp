#pragma once

#include <array>
#include <memory>
#include <vector>

namespace bcast {

/// A value for each of millions of rows, where long stretches have the default and then take no room.
template <class T>
class SparseColumn {
public:
    T operator[](size_t row) const {
        const size_t page = row / page_rows;
        return page < pages_.size() && pages_[page] ? (*pages_[page])[row % page_rows] : T();
    }

    void set(size_t row, T value) {
        if (value == (*this)[row]) return;
        const size_t page = row / page_rows;
        if (page >= pages_.size()) pages_.resize(page + 1);
        if (!pages_[page]) pages_[page] = std::make_unique<Page>();
        (*pages_[page])[row % page_rows] = value;
    }

private:
    static constexpr size_t page_rows = 512;
    using Page = std::array<T, page_rows>;

    std::vector<std::unique_ptr<Page>> pages_;
};

}  // namespace bcast
