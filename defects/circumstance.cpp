#include "defects/circumstance.hpp"

#include <fmt/core.h>

#include <map>

#include "semantics/neighbours/consumers.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace bcast {
namespace {

std::string consumers_in_words(const Condition& condition) {
    std::vector<std::string> nodes;
    std::vector<std::string> phrases;
    for (const std::string& name : words_in(condition)) {
        const std::string words(require_named(consumer_table(), "after", name).words);
        if (words.ends_with(" follows")) {
            nodes.push_back(words.substr(0, words.find(' ')));
        } else {
            phrases.push_back(words);
        }
    }
    if (!nodes.empty()) phrases.insert(phrases.begin(), listed(nodes, "or") + " follows");
    return nodes.size() + phrases.size() > 4 ? "one of several nodes follows" : listed(phrases, "or");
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

/// Whether the title's subject or fault says it already, or it is what a reader assumes.
bool goes_without_saying(const Condition& condition, Status status) {
    const std::string& name = condition.property->name;
    const std::string text = to_text(condition);
    const bool is_plain = condition.relation == Relation::one_of;
    if (name.starts_with("op ") || name == "op" || (name == "type" && is_plain) || name == "type is floating-point" ||
        name == "type is quantised" || name == "second type")
        return true;
    if (name.starts_with("shapes ") && !name.contains(" are equal") && status == Status::accepted_invalid) return true;
    for (const char* usual :
         {"shapes are compatible", "output is not empty", "no operand is empty", "after is nothing", "opt is on",
          "types are mixed", "types are not mixed", "beyond is 0", "no constant widens the result",
          "operand count is not 1", "operand count is at least 2"}) {
        if (text == usual) return true;
    }
    if (text.ends_with("extent is at least 1") || (name == "beyond" && condition.accepts(int64_t{0})) ||
        ((name == "axes" || name == "runs" || name == "threads") && condition.accepts(int64_t{1})))
        return true;
    const KeyInfo* key = find_named(key_table(), name);
    if (key == nullptr) return false;
    return (condition.property->kind == PropertyKind::word && condition.accepts(key->values.front())) ||
           (is_plain && listed(words_in(condition), "or") == Case().key(name));
}

/// Empty if the condition is not about a key of the case.
std::string about_a_key(const Condition& condition) {
    const std::string& name = condition.property->name;
    const std::string text = to_text(condition);
    const bool is_plain = condition.relation == Relation::one_of;
    const std::string value = listed(words_in(condition), "or");
    if (name == "beyond") {
        return condition.accepts(int64_t{24})   ? "values pass 2^24"
               : condition.accepts(int64_t{32}) ? "values pass 2^32"
                                                : "values pass 2^53";
    }
    const std::map<std::string, std::string> phrases{
        {"constants", is_plain ? "the constant is all " + value : "the constant has one value throughout"},
        {"declared", "shapes are declared symbolic"},
        {"runs", "the net runs again"},
        {"threads", "there are several threads"},
        {"quant", "it is written as a QLinear op"},
        {"axes", "several axes are normalised"},
        {"special", !is_plain ? "values are special"
                              : "values include " + replace_all(replace_all(value, "nan", "NaN"), "inf", "infinity")}};
    if (const auto phrase = phrases.find(name); phrase != phrases.end()) return phrase->second;
    if (find_named(key_table(), name) != nullptr && is_plain && name != "opt" && name != "after")
        return fmt::format("{} is {}", name, value);
    if (text == "opt is off") return "optimisation is off";
    if (text == "then is not nothing") return "the net runs again with other shapes";
    if (name != "after") return {};
    if (is_plain && !value.contains("nothing")) return consumers_in_words(condition);
    return condition.relation == Relation::none_of && !condition.accepts("nothing") ? "another node follows" : "";
}

/// Empty unless the condition is about one operand and has a better phrase than its own text.
std::string about_an_operand(const Condition& condition) {
    const std::string& name = condition.property->name;
    const size_t of = name.find(" of ");
    if (of == std::string::npos) return {};
    const std::string aspect = name.substr(0, of);
    const std::string operand = name.substr(of + 4);
    const bool is_plain = condition.relation == Relation::one_of;
    const std::string value = listed(words_in(condition), "or");
    if (aspect == "size" && is_plain && value == "0") return operand + " is empty";
    if (aspect == "rank" && condition.relation == Relation::at_least)
        return fmt::format("{} has rank {} or more", operand, value);
    if (aspect == "rank" && is_plain) return fmt::format("{} has rank {}", operand, value);
    if (aspect == "source" && value == "const") return operand + (is_plain ? " is a constant" : " is not a constant");
    if (aspect == "source" && is_plain && value == "input") return operand + " is a runtime input";
    if (aspect != "kind" || condition.values.size() > 2) return {};
    if (value == "single") return operand + (is_plain ? " has one element" : " has several elements");
    const char* denial = is_plain ? "" : condition.values.size() == 1 ? "not " : "neither ";
    return fmt::format("{} is {}{}", operand, denial, kinds_in_words(condition, is_plain ? "or" : "nor"));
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
    if (goes_without_saying(condition, status)) return {};
    for (const std::string& phrase : {about_a_key(condition), about_an_operand(condition)}) {
        if (!phrase.empty()) return phrase;
    }
    const std::string& name = condition.property->name;
    const std::string text = to_text(condition);
    const bool is_plain = condition.relation == Relation::one_of;
    const bool is_least = condition.relation == Relation::at_least;
    const std::string value = listed(words_in(condition), "or");
    if (text == "output size is at least 2") return "the output has several elements";
    if (name == "operand count" && is_plain) return fmt::format("there are {} operands", value);
    if (name == "operand count" && is_least) return fmt::format("there are {} or more operands", value);
    if (name == "output rank" && is_least) return fmt::format("the rank is {} or more", value);
    if (condition.values.size() > 1) return fmt::format("the {} is {}{}", name, is_plain ? "" : "not ", value);
    const bool needs_article =
        condition.property->kind != PropertyKind::flag || text.starts_with("output") || text.starts_with("type");
    return needs_article ? "the " + text : text;
}

}  // namespace bcast
