#include "runners/worker/device_arena.hpp"

#include <algorithm>

#include "runners/worker/guarded_memory.hpp"

namespace bcast {
namespace {

/// Also the alignment that cudaMalloc promises.
constexpr size_t device_band = 256;
constexpr size_t slab_bytes = 4 << 20;

/// A block's data with a band on each side. The upper one begins at the very next byte.
size_t footprint(size_t size) {
    return (size + device_band - 1) / device_band * device_band + 2 * device_band;
}

bool is_poison(std::span<const std::byte> bytes) {
    return std::ranges::all_of(bytes, [](std::byte each) { return each == poison; });
}

}  // namespace

uint64_t DeviceArena::allocate(size_t size) {
    if (size > SIZE_MAX / 2) return 0;
    const size_t needed = footprint(size);
    auto slab = std::ranges::find_if(slabs_, [&](const Slab& each) { return each.capacity - each.used >= needed; });
    if (slab == slabs_.end()) {
        const size_t capacity = std::max(needed, slab_bytes);
        const uint64_t base = memory_.allocate(capacity);
        if (base == 0) return 0;
        memory_.fill(base, capacity, poison);
        slab = slabs_.insert(slabs_.end(), {base, capacity});
    }
    const Block& block = slab->unchecked.emplace_back(Block{slab->used + device_band, size});
    slab->used += needed;
    ++slab->live;
    return slab->base + block.offset;
}

bool DeviceArena::release(uint64_t address) {
    const auto slab = std::ranges::find_if(
        slabs_, [&](const Slab& each) { return address > each.base && address < each.base + each.used; });
    if (slab == slabs_.end()) return false;
    // A large block goes back at once, since the engine may need its room.
    if (--slab->live == 0 && slab->capacity > slab_bytes) {
        check_bands(*slab);
        memory_.release(slab->base);
        slabs_.erase(slab);
    }
    return true;
}

void DeviceArena::check_bands(Slab& slab) {
    if (slab.unchecked.empty()) return;
    const size_t first = slab.unchecked.front().offset - device_band;
    const bool in_one_copy = slab.capacity == slab_bytes;
    std::vector<std::byte> copy(in_one_copy ? slab.used - first : 0);
    // A device that has failed says nothing of the bands, and its failure is reported by itself.
    const bool readable = !in_one_copy || memory_.read(slab.base + first, copy);
    const auto is_intact = [&](size_t offset, size_t size) {
        if (in_one_copy) return is_poison(std::span(copy).subspan(offset - first, size));
        copy.resize(size);
        return !memory_.read(slab.base + offset, copy) || is_poison(copy);
    };
    for (const auto& [offset, size] : slab.unchecked) {
        if (readable && !(is_intact(offset - device_band, device_band) &&
                          is_intact(offset + size, footprint(size) - device_band - size)))
            note_overrun();
    }
    slab.unchecked.clear();
}

void DeviceArena::check() {
    for (Slab& slab : slabs_) {
        check_bands(slab);
        if (slab.live == 0 && slab.used > 0 && memory_.fill(slab.base, slab.used, poison)) slab.used = 0;
    }
}

}  // namespace bcast
