#include "semantics/range.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "support/hash.hpp"

namespace bcast {
namespace {

/// Larger tensors repeat. The period is prime, so that no usual stride or wrap-around lands on an equal value.
constexpr int64_t period = 65521;

/// Past this, a wrong index hits so many elements that two random rounds show it.
constexpr int64_t longest_spelled = 4094;

/// A permutation of the numbers below 2^bits: every step is invertible.
uint64_t shuffled(uint64_t number, unsigned bits, uint64_t key) {
    const uint64_t mask = (uint64_t{1} << bits) - 1;
    for (int pass = 0; pass < 3; ++pass, key = std::rotr(key, 21)) {
        number = (number * ((key >> 32U) | 1U) + key) & mask;
        number ^= number >> (bits / 2 + 1);
    }
    return number;
}

void repeat_to_end(const Tensor& tensor) {
    const std::span<std::byte> bytes = tensor.bytes();
    const size_t length = period * info(tensor.type).bytes;
    for (size_t at = length; at < bytes.size(); at += length) {
        std::memcpy(&bytes[at], bytes.data(), std::min(length, bytes.size() - at));
    }
}

}  // namespace

Tensor deal(Type type, Shape shape, const Range& range, uint64_t seed) {
    Tensor tensor = Tensor::allocate(type, std::move(shape));
    const int64_t count = std::min(tensor.size(), period);
    const bool mixed = range.sign == Sign::mixed && has_sign(type);
    const unsigned bits = range.bits + (mixed ? 1 : 0);
    const uint64_t code_mask = (uint64_t{1} << range.bits) - 1;
    const double sign = range.sign == Sign::negative && has_sign(type) ? -1 : 1;
    std::array<double, 256> buffer;
    uint64_t key = 0;
    for (int64_t first = 0; first < count; first += std::ssize(buffer)) {
        const std::span values(buffer.data(), std::min(std::ssize(buffer), count - first));
        for (size_t i = 0; i < values.size(); ++i) {
            const uint64_t index = first + i;
            if (index >> bits << bits == index) key = mix(seed, index);
            const uint64_t card = shuffled(index, bits, key);
            const double magnitude = range.first + range.step * static_cast<int32_t>(card & code_mask);
            values[i] = (card > code_mask ? -sign : sign) * magnitude;
        }
        tensor.write(first, values);
    }
    repeat_to_end(tensor);
    return tensor;
}

int spelling_length(int64_t count) {
    // The words of all zeros and all ones are left out.
    return count > longest_spelled ? 2
                                   : std::max(2, static_cast<int>(std::bit_width(static_cast<uint64_t>(count + 1))));
}

Tensor spell(Type type, Shape shape, int round, Number low, Number high, uint64_t seed) {
    const Tensor letters = Tensor::allocate(type, {2});
    letters.set(0, low);
    letters.set(1, high);
    Tensor tensor = Tensor::allocate(type, std::move(shape));
    const int64_t size = tensor.size();
    const size_t width = info(type).bytes;
    for (int64_t i = 0; i < std::min(size, period); ++i) {
        const uint64_t word = size > longest_spelled ? 1 + mix(seed, i) % 2 : i + 1;
        std::memcpy(&tensor.data[i * width], &letters.data[((word >> round) & 1U) * width], width);
    }
    repeat_to_end(tensor);
    return tensor;
}

}  // namespace bcast
