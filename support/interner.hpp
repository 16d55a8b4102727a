#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

namespace bcast {

/// Numbers distinct strings from 0, in order of first appearance.
class Interner {
public:
    Interner() = default;
    // The map's keys point into `texts_`, which a move keeps in place and a copy would not.
    Interner(Interner&&) = default;
    Interner& operator=(Interner&&) = default;

    uint32_t number_of(std::string_view text) {
        if (const auto known = numbers_.find(text); known != numbers_.end()) return known->second;
        const auto number = static_cast<uint32_t>(texts_.size());
        numbers_.emplace(texts_.emplace_back(text), number);
        return number;
    }

    std::optional<uint32_t> find(std::string_view text) const {
        const auto known = numbers_.find(text);
        return known == numbers_.end() ? std::nullopt : std::optional(known->second);
    }

    const std::string& operator[](size_t number) const { return texts_[number]; }
    size_t size() const { return texts_.size(); }

private:
    std::deque<std::string> texts_;
    std::unordered_map<std::string_view, uint32_t> numbers_;
};

}  // namespace bcast
