#pragma once

#include <cstdint>
#include <string_view>

// Operand values and sampled cases come from these, so they must give the same numbers on every platform and in
// every release. std::hash and the distributions of <random> promise neither.
namespace bcast {

/// SplitMix64 step that folds `value` into `seed`.
constexpr uint64_t mix(uint64_t seed, uint64_t value) {
    uint64_t bits = seed + (value + 1) * 0x9E3779B97F4A7C15U;
    bits = (bits ^ (bits >> 30U)) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ (bits >> 27U)) * 0x94D049BB133111EBU;
    return bits ^ (bits >> 31U);
}

/// FNV-1a, mixed so that the low bits are usable.
constexpr uint64_t hash_text(std::string_view text) {
    uint64_t bits = 0xCBF29CE484222325U;
    for (const char letter : text) bits = (bits ^ static_cast<unsigned char>(letter)) * 0x100000001B3U;
    return mix(bits, text.size());
}

}  // namespace bcast
