#include "semantics/source.hpp"

#include "semantics/neighbours/neighbour.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace bcast {

std::span<const SourceInfo> source_table() {
    static const std::vector<SourceInfo> table = [] {
        std::vector<SourceInfo> rows{{Source::input, "input", 0, nullptr},
                                     {Source::constant, "const", 0, nullptr},
                                     {Source::same, "same", 0, nullptr}};
        // The first two lists begin with the sources that have names, in their order.
        for (const auto family :
             {linear_neighbours(), statistic_neighbours(), activation_neighbours(), layout_neighbours()}) {
            for (const Neighbour& node : family)
                rows.push_back({static_cast<Source>(rows.size()), node.name, node.min_rank, &node});
        }
        return rows;
    }();
    return table;
}

const SourceInfo& info(Source source) {
    return source_table()[static_cast<size_t>(source)];
}

Origin parse_origin(std::string_view text) {
    Origin origin;
    for (const std::string_view word : split(text, '-')) {
        const SourceInfo* source = find_named(source_table(), word);
        if (source == nullptr) return {};
        origin.push_back(source->source);
    }
    return origin;
}

std::string to_text(const Origin& origin) {
    std::string text;
    for (const Source source : origin) text.append(text.empty() ? "" : "-").append(info(source).name);
    return text;
}

}  // namespace bcast
