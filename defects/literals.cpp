#include "defects/literals.hpp"

#include <algorithm>

namespace bcast {
namespace {

constexpr size_t most_thresholds = 4;

bool mentions(const Property& property, std::string_view words) {
    return property.name.contains(words);
}

}  // namespace

double cost_of(const Condition& condition) {
    const Property& property = *condition.property;
    double cost = 1 + 0.08 * static_cast<double>(condition.values.size() - 1);
    if (property.name == "second type") return cost + 0.6;
    if (property.half == Half::setup) return cost - (property.name == "op" ? 0.25 : 0.15);
    if (mentions(property, "source") || mentions(property, "operand is from") || mentions(property, "is constant"))
        return cost - 0.1;
    if (property.name == "operand count") return cost - 0.1;
    // A condition on a later operand also says, by stealth, that there is one.
    for (const char* letter : {"c", "d", "e", "f"})
        cost += property.name.starts_with(letter + std::string(" ")) ||
                        property.name.ends_with(std::string(" of ") + letter)
                    ? 0.6
                    : 0;
    if (mentions(property, "merge") || mentions(property, "squeezed") || mentions(property, "adjacent") ||
        mentions(property, "count"))
        cost += 0.55;
    if (property.kind != PropertyKind::number) return cost + (mentions(property, "extents") ? 0.4 : 0);
    const int64_t number = std::get<int64_t>(condition.values.front());
    // A defect seldom turns on one extent or size, while a small sample often does.
    const bool is_of_size = mentions(property, "extent") || mentions(property, "size");
    const bool is_plain = number <= (condition.relation == Relation::at_least ? 2 : 1);
    return cost + 0.1 +
           (mentions(property, "modulo") ? 0.8
            : is_of_size && !is_plain    ? 1
                                         : 0) +
           (condition.relation == Relation::none_of ? 0.2 : 0);
}

Literals::Literals(const Evidence& evidence, const Rows& sample, size_t wanted, Row anchor, bool either_order)
    : evidence_(evidence), anchor_(anchor) {
    for (size_t i = 0; i < wanted; ++i) wanted_.set(i);
    const Evidence::Places places = evidence.places_of(sample);
    std::vector<Evidence::Code> codes;
    for (size_t property = 0; property < evidence.properties().size(); ++property) {
        if (evidence.code(property, anchor) == Evidence::absent) continue;
        evidence.codes(property, places, false, codes);
        if (std::ranges::count(codes, evidence.code(property, anchor)) == std::ssize(codes)) continue;
        Values values{property, {}};
        for (size_t view = 0; view < (either_order ? 2 : 1); ++view) {
            if (view == 1) evidence.codes(property, places, true, codes);
            std::array<SampleBits*, 64> by_small_code{};
            for (size_t i = 0; i < sample.size(); ++i) {
                const Evidence::Code code = codes[i];
                const bool is_small = code >= 0 && code < 64;
                SampleBits* bits =
                    is_small && by_small_code[code] != nullptr ? by_small_code[code] : &values.rows[code][view];
                if (is_small) by_small_code[code] = bits;
                (*bits)[i] = true;
            }
        }
        if (values.rows.size() < 2) continue;
        add_simple(values);
        const Property& word = *evidence.properties()[property];
        if (word.kind == PropertyKind::word && word.words.size() > 2) words_.push_back(std::move(values));
    }
}

Literal Literals::literal(const Values& values, Relation relation, const std::vector<Evidence::Code>& codes) const {
    Literal made{{evidence_.properties()[values.property], relation, {}}, 0, {}};
    for (const Evidence::Code code : codes) made.condition.values.push_back(evidence_.value_of(values.property, code));
    // In the order of the word's own table.
    const auto& words = made.condition.property->words;
    const auto place_of = [&](const Value& value) { return std::ranges::find(words, std::get<std::string>(value)); };
    if (codes.size() > 1)
        std::ranges::sort(made.condition.values,
                          [&](const Value& left, const Value& right) { return place_of(left) < place_of(right); });
    made.cost = cost_of(made.condition);
    for (const auto& [code, rows] : values.rows) {
        const bool is_listed = std::ranges::contains(codes, code);
        const bool holds = relation == Relation::at_least  ? code >= codes[0]
                           : relation == Relation::at_most ? code <= codes[0]
                                                           : is_listed == (relation == Relation::one_of);
        for (size_t view = 0; holds && code != Evidence::absent && view < 2; ++view) made.holds[view] |= rows[view];
    }
    return made;
}

void Literals::add_simple(const Values& values) {
    const Property& property = *evidence_.properties()[values.property];
    const Evidence::Code own = evidence_.code(values.property, anchor_);
    const bool is_then = property.name == "then";
    if (!is_then || evidence_.value_of(values.property, own) == Value("nothing"))
        simple_.push_back(literal(values, Relation::one_of, {own}));
    if (property.kind == PropertyKind::flag) return;
    std::vector<Evidence::Code> among_wanted;
    for (const auto& [code, rows] : values.rows) {
        if (code == Evidence::absent) continue;
        if (((rows[0] | rows[1]) & wanted_).any()) among_wanted.push_back(code);
        const bool is_worth_excluding = is_then ? evidence_.value_of(values.property, code) == Value("nothing")
                                                : property.kind == PropertyKind::word || code <= 2;
        if (code != own && is_worth_excluding) simple_.push_back(literal(values, Relation::none_of, {code}));
    }
    for (size_t i = 0; property.kind == PropertyKind::number && i < std::min(among_wanted.size(), most_thresholds);
         ++i) {
        if (among_wanted[i] <= own) simple_.push_back(literal(values, Relation::at_least, {among_wanted[i]}));
        const Evidence::Code high = among_wanted[among_wanted.size() - 1 - i];
        if (high >= own) simple_.push_back(literal(values, Relation::at_most, {high}));
    }
}

std::vector<Literal> Literals::lists_for(const SampleBits& rows) const {
    std::vector<Literal> lists;
    for (const Values& values : words_) {
        // A value is kept if it has wanted rows at all, or only if they outnumber the others.
        for (const bool strict : {false, true}) {
            std::vector<Evidence::Code> kept;
            std::vector<Evidence::Code> dropped;
            for (const auto& [code, bits] : values.rows) {
                const SampleBits here = bits[0] & rows;
                if (code == Evidence::absent || here.none()) continue;
                const size_t wanted = (here & wanted_).count();
                const bool keeps = code == evidence_.code(values.property, anchor_) ||
                                   (strict ? 2 * wanted > here.count() : wanted > 0);
                (keeps ? kept : dropped).push_back(code);
            }
            if (kept.size() > 1 && !dropped.empty()) lists.push_back(literal(values, Relation::one_of, kept));
            if (dropped.size() > 1) lists.push_back(literal(values, Relation::none_of, dropped));
        }
    }
    return lists;
}

}  // namespace bcast
