#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace bcast {

/// Where an operand's values come from: a position in `source_table()`. Only those that code speaks of have a name.
enum class Source : uint8_t { input, constant, same, conv, matmul, batchnorm, layernorm, mean, l2 };

struct Neighbour;

struct SourceInfo {
    Source source;
    std::string_view name;
    size_t min_rank;
    const Neighbour* node;  ///< Null unless a node computes the operand.
};

std::span<const SourceInfo> source_table();
const SourceInfo& info(Source source);

/// Whether another node computes the operand.
inline bool is_neighbour(Source source) {
    return source > Source::same;
}

constexpr size_t longest_chain = 3;

/// One source, or neighbours in the order in which data flows through them.
using Origin = std::vector<Source>;

/// "conv-sigmoid". Empty unless each word is a source.
Origin parse_origin(std::string_view text);
std::string to_text(const Origin& origin);

}  // namespace bcast
