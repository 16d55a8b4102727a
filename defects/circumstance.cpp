#include "defects/circumstance.hpp"

#include <fmt/core.h>

#include <map>

#include "support/error.hpp"
#include "support/text.hpp"

namespace bcast {
namespace {

std::string capitalised_ops(const Condition& condition) {
    std::vector<std::string> words = words_in(condition);
    for (std::string& word : words) word[0] = upper(word)[0];
    return listed(words, "or");
}

std::string kinds_in_words(const Condition& condition, std::string_view joint) {
    const std::map<std::string, std::string> phrases{{"single", "one value"},
                                                     {"full", "of the full shape"},
                                                     {"per-channel", "per channel"},
                                                     {"innermost-only", "a vector on the innermost axis"},
                                                     {"outermost-only", "a vector on the outermost axis"},
                                                     {"mixed", "stretched on some axes"}};
    std::vector<std::string> words;
    for (const std::string& kind : words_in(condition)) words.push_back(phrases.at(kind));
    return listed(words, joint);
}

}  // namespace

std::string listed(std::vector<std::string> words, std::string_view last_joint) {
    if (words.size() < 2) return join(words, "");
    const std::string last = std::move(words.back());
    words.pop_back();
    return fmt::format("{} {} {}", join(words, ", "), last_joint, last);
}

std::vector<std::string> words_in(const Condition& condition) {
    std::vector<std::string> words;
    for (const Value& value : condition.values) {
        const auto* word = std::get_if<std::string>(&value);
        words.push_back(word != nullptr ? *word : std::to_string(std::get<int64_t>(value)));
    }
    return words;
}

std::string circumstance(const Condition& condition, Status status) {
    const std::string& name = condition.property->name;
    const std::string text = to_text(condition);
    const bool is_plain = condition.relation == Relation::one_of;
    const std::string value = listed(words_in(condition), "or");
    if (name.starts_with("op ") || name == "op" || text == "shapes are compatible" || (name == "type" && is_plain) ||
        name == "type is floating-point" || name == "second type")
        return {};
    if (name.starts_with("shapes ") && name.find(" are equal") == std::string::npos &&
        status == Status::accepted_invalid)
        return {};
    for (const char* usual : {"output is not empty", "no operand is empty", "after is nothing", "opt is on",
                              "types are mixed", "types are not mixed", "beyond is 0"}) {
        if (text == usual) return {};
    }
    if (text.ends_with("extent is at least 1")) return {};
    const KeyInfo* key = find_named(key_table(), name);
    if (key != nullptr && condition.property->kind == PropertyKind::word && condition.accepts(key->values.front()))
        return {};
    if (key != nullptr && is_plain && value == Case().key(name)) return {};
    if (key != nullptr && is_plain && name != "opt" && name != "after" && name != "beyond")
        return fmt::format("{} is {}", name, value);
    if (text == "operand count is not 1" || text == "operand count is at least 2") return {};
    if (text == "output size is at least 2") return "the output has several elements";
    if (name == "operand count" && is_plain) return fmt::format("there are {} operands", value);
    if (name.starts_with("size of") && is_plain && value == "0") return name.substr(8) + " is empty";
    if (name.starts_with("rank of") && condition.relation == Relation::at_least)
        return fmt::format("{} has rank {} or more", name.substr(8), value);
    if (name == "operand count" && condition.relation == Relation::at_least)
        return fmt::format("there are {} or more operands", value);
    if (name == "output rank" && condition.relation == Relation::at_least)
        return fmt::format("the rank is {} or more", value);
    if (name == "beyond")
        return condition.accepts(int64_t{0})    ? ""
               : condition.accepts(int64_t{24}) ? "values pass 2^24"
               : condition.accepts(int64_t{32}) ? "values pass 2^32"
                                                : "values pass 2^53";
    if (text == "opt is off") return "optimisation is off";
    if (text == "then is not nothing") return "the net runs again with other shapes";
    if (name == "after" && is_plain && value.find("nothing") == std::string::npos)
        return capitalised_ops(condition) + " follows";
    if (name == "after" && condition.relation == Relation::none_of && !condition.accepts("nothing"))
        return "another node follows";
    if (name.starts_with("source of") && is_plain && (value == "const" || value == "input"))
        return name.substr(10) + (value == "const" ? " is a constant" : " is a runtime input");
    if (name.starts_with("source of") && value == "const") return name.substr(10) + " is not a constant";
    if (name.starts_with("kind of") && value == "single")
        return name.substr(8) + (is_plain ? " has one element" : " has several elements");
    if (name.starts_with("kind of") && condition.values.size() <= 2) {
        const char* denial = is_plain ? "" : condition.values.size() == 1 ? "not " : "neither ";
        return fmt::format("{} is {}{}", name.substr(8), denial, kinds_in_words(condition, is_plain ? "or" : "nor"));
    }
    if (name.starts_with("rank of") && is_plain) return fmt::format("{} has rank {}", name.substr(8), value);
    if (condition.values.size() > 1) return fmt::format("the {} is {}{}", name, is_plain ? "" : "not ", value);
    const bool needs_article =
        condition.property->kind != PropertyKind::flag || text.starts_with("output") || text.starts_with("type");
    return needs_article ? "the " + text : text;
}

}  // namespace bcast
