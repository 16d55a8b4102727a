#include "generators/block_table.hpp"

#include <algorithm>

#include "rules/rule_parser.hpp"
#include "semantics/case_id.hpp"

namespace bcast {
namespace {

void read_types(std::vector<Type>& types, const toml::node& node) {
    for_each(node, [&](const toml::node& entry) {
        const std::string word = word_of(entry);
        if (word != "all") return types.push_back(require_named(type_table, "type", word).type);
        for (const TypeInfo& type : plain_types) types.push_back(type.type);
    });
}

void read_ops(Block& block, const toml::node& node) {
    for_each(node, [&](const toml::node& entry) {
        const std::string word = word_of(entry);
        if (word != "all") return block.ops.push_back(&op_named(word));
        for (const Op& op : op_table()) {
            if (op.is_elementwise()) block.ops.push_back(&op);
        }
    });
}

void read_sources(Block& block, const toml::node& node) {
    for_each(node, [&](const toml::node& entry) {
        const std::string word = word_of(entry);
        std::vector<Origin> sources;
        for (const std::string_view chain : split(word, '/')) {
            Origin& origin = sources.emplace_back();
            for (const std::string_view name : split(chain, '-'))
                origin.push_back(require_named(source_table(), "source", name).source);
            if (origin.size() > longest_chain || (origin.size() > 1 && !std::ranges::all_of(origin, is_neighbour)))
                throw InputError("a chain has two or three nodes, as in conv-relu");
        }
        if (sources.size() == 1) return block.any_source.push_back(sources[0]);
        block.source_lists.push_back(sources);
    });
}

void read_shapes(Block& block, const toml::node& node) {
    for_each(node, [&](const toml::node& entry) {
        const std::string word = word_of(entry);
        auto& shapes = block.shapes.listed.emplace_back();
        for (const std::string_view shape : split(word, '/')) shapes.push_back(parse_shape(shape));
    });
}

void read_outputs(Block& block, const toml::node& node) {
    for_each(node, [&](const toml::node& entry) { block.outputs.push_back(parse_shape(word_of(entry))); });
}

void read_extents(Block& block, const toml::node& node) {
    for_each(node, [&](const toml::node& axis) {
        auto& choices = block.shapes.extents.emplace_back();
        for_each(axis, [&](const toml::node& extent) { choices.push_back(number_of(extent, 0, max_elements)); });
    });
}

void read_counts(std::vector<size_t>& counts, const toml::node& node, int64_t least, int64_t most) {
    for_each(node, [&](const toml::node& entry) { counts.push_back(number_of(entry, least, most)); });
}

void read_case_key(Block& block, const std::string& name, const toml::node& node) {
    auto& values = block.keys.emplace_back(name, std::vector<std::string>()).second;
    for_each(node, [&](const toml::node& entry) {
        values.push_back(word_of(entry));
        Case().set_key(name, values.back());
    });
}

struct BlockKey {
    std::string_view name;
    void (*read)(Block&, const toml::node&);
};

constexpr std::array<BlockKey, 17> block_keys{{
    {"name", [](Block& block, const toml::node& node) { block.name = text_of(node); }},
    {"ops", read_ops},
    {"types", [](Block& block, const toml::node& node) { read_types(block.types, node); }},
    {"second_types", [](Block& block, const toml::node& node) { read_types(block.second_types, node); }},
    {"operands",
     [](Block& block, const toml::node& node) { read_counts(block.operand_counts, node, 1, max_operands); }},
    {"ranks", [](Block& block, const toml::node& node) { read_counts(block.shapes.ranks, node, 0, max_rank); }},
    {"extents", read_extents},
    {"shapes", read_shapes},
    {"outputs", read_outputs},
    {"pairs", [](Block& block, const toml::node& node) { block.in_pairs = flag_of(node); }},
    {"equal", [](Block& block, const toml::node& node) { block.shapes.equal = flag_of(node); }},
    {"mismatch", [](Block& block, const toml::node& node) { block.shapes.mismatch = flag_of(node); }},
    {"invalid", [](Block& block, const toml::node& node) { block.invalid = flag_of(node); }},
    {"sources", read_sources},
    {"sample", [](Block& block, const toml::node& node) { block.sample = number_of(node, 1, max_suite_cases); }},
    {"draws", [](Block& block, const toml::node& node) { block.draws = number_of(node, 1, max_suite_cases); }},
    {"filter", [](Block& block, const toml::node& node) { block.filter = parse_rule(text_of(node)); }},
}};

void complete(Block& block) {
    ShapeFamily& shapes = block.shapes;
    if (block.ops.empty()) throw InputError("ops is missing");
    const bool by_pattern = !shapes.ranks.empty() && !shapes.extents.empty();
    const int ways = (shapes.listed.empty() ? 0 : 1) + (block.outputs.empty() ? 0 : 1) + (by_pattern ? 1 : 0);
    if (ways != 1 || shapes.ranks.empty() != shapes.extents.empty())
        throw InputError("give either shapes, or ranks and extents, or outputs");
    if (!block.in_pairs && block.outputs.empty()) throw InputError("pairs goes with outputs");
    if (!block.outputs.empty() && (shapes.equal || shapes.mismatch || block.invalid || block.sample + block.draws > 0 ||
                                   !block.source_lists.empty() || !block.second_types.empty()))
        throw InputError(
            "outputs goes with no equal, mismatch, invalid, sample, draws, second_types or sources with a slash");
    if (block.operand_counts.empty()) {
        for (const auto& listed : shapes.listed) block.operand_counts.push_back(listed.size());
    }
    std::ranges::sort(block.operand_counts);
    block.operand_counts.erase(std::unique(block.operand_counts.begin(), block.operand_counts.end()),
                               block.operand_counts.end());
    block.invalid = block.invalid || shapes.mismatch;
    if (size_of(block) == 0) throw InputError("no op here takes these types, sources and operand counts");
}

}  // namespace

Block read_block(const toml::node& node) {
    if (!node.is_table()) throw InputError("expected [[cases]] tables");
    Block block;
    for (const auto& entry : *node.as_table()) {
        const std::string name = lower(entry.first.str());
        located(entry.second, name, [&] {
            if (find_named(key_table(), name) != nullptr) return read_case_key(block, name, entry.second);
            if (const BlockKey* key = find_named(block_keys, name)) return key->read(block, entry.second);
            if (name == "ids") throw InputError("this key belongs above the first [[cases]]");
            auto valid = names_in(block_keys);
            for (const KeyInfo& key : key_table()) valid.emplace_back(key.name);
            throw unknown_name("key", name, valid);
        });
    }
    complete(block);
    return block;
}

}  // namespace bcast
