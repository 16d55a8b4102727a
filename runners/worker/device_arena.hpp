#pragma once

#include <cstddef>
#include <cstdint>
#include <list>
#include <span>
#include <vector>

namespace bcast {

/// A device's memory. `fill` and `read` first wait for the device's work, and are false if the device has failed.
class DeviceMemory {
public:
    virtual ~DeviceMemory() = default;

    /// 0 if there is no room.
    virtual uint64_t allocate(size_t size) = 0;
    virtual void release(uint64_t address) = 0;
    virtual bool fill(uint64_t address, size_t size, std::byte value) = 0;
    virtual bool read(uint64_t address, std::span<std::byte> into) = 0;
};

/// Poisoned device memory between poisoned bands, as `allocate_guarded` gives on the host. Small blocks lie side by
/// side in a slab, so that checking all of a net's takes one copy.
class DeviceArena {
public:
    explicit DeviceArena(DeviceMemory& memory) : memory_(memory) {}

    /// 0 if there is no room.
    uint64_t allocate(size_t size);

    /// False if the block is not this arena's.
    bool release(uint64_t address);

    /// Checks the bands of the blocks that were handed out since the last call, and calls `note_overrun` if one was
    /// written to. Call it when the net that used them is gone.
    void check();

private:
    struct Block {
        size_t offset;
        size_t size;
    };
    struct Slab {
        uint64_t base;
        size_t capacity;
        size_t used = 0;  ///< Up to the end of the last block's band.
        size_t live = 0;
        std::vector<Block> unchecked = {};
    };

    void check_bands(Slab& slab);

    DeviceMemory& memory_;
    std::list<Slab> slabs_;
};

}  // namespace bcast
