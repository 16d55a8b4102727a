#include "rules/rule_parser.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "semantics/case_id.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace bcast {
namespace {

struct Token {
    std::string text;
    size_t column;
};

std::vector<Token> tokenize(std::string_view text) {
    constexpr std::string_view symbols = "=!<>";
    std::vector<Token> tokens;
    for (size_t at = text.find_first_not_of(" \t\r\n"); at < text.size(); at = text.find_first_not_of(" \t\r\n", at)) {
        size_t end = std::min(text.size(), text.find_first_of(" \t\r\n(),=!<>", at));
        if (symbols.contains(text[at])) {
            end = text.find_first_not_of(symbols, at);
        } else if (text.substr(at, end - at).find('/') != std::string_view::npos) {
            end = text.find_first_of(" \t\r\n(),", at);  // A case id has its own equals signs.
        }
        end = std::clamp(end, at + 1, text.size());
        tokens.push_back({lower(text.substr(at, end - at)), at + 1});
        at = end;
    }
    return tokens;
}

struct Phrase {
    std::vector<std::string_view> words;
    PropertyPointer property;
    bool denied;
};

const std::vector<Phrase>& phrases() {
    static const std::vector<Phrase> all = [] {
        std::vector<Phrase> made{{{"case"}, case_property(), false}};
        std::vector<PropertyPointer> properties = vocabulary();
        properties.insert(properties.end(), further_words().begin(), further_words().end());
        for (const PropertyPointer& property : properties) {
            made.push_back({split(property->name, ' '), property, false});
            if (property->kind == PropertyKind::flag) made.push_back({split(property->denial, ' '), property, true});
        }
        return made;
    }();
    return all;
}

struct Verb {
    std::string_view words;
    Relation relation;
    bool takes_list = false;
    int shift = 0;
};

// Longer before shorter. The symbols are for typing; rules are always written back in words.
constexpr std::array<Verb, 13> verbs{{
    {"is one of", Relation::one_of, true},
    {"is none of", Relation::none_of, true},
    {"is at least", Relation::at_least},
    {"is at most", Relation::at_most},
    {"is not", Relation::none_of},
    {"is", Relation::one_of},
    {"=", Relation::one_of},
    {"==", Relation::one_of},
    {"!=", Relation::none_of},
    {">=", Relation::at_least},
    {"<=", Relation::at_most},
    {">", Relation::at_least, false, 1},
    {"<", Relation::at_most, false, -1},
}};

const KeyInfo* key_behind(const Property& property) {
    return find_named(key_table(), std::string_view(property.name).substr(property.name.starts_with("key ") ? 4 : 0));
}

class Parser {
public:
    explicit Parser(std::string_view text) : text_(text), tokens_(tokenize(text)) {}

    Rule rule() {
        Rule parsed{{conjunction()}};
        while (take("or")) parsed.alternatives.push_back(conjunction());
        parsed.either_order = take(", in either order") || take("in either order");
        parsed.any_run = take(", in any run") || take("in any run");
        if (next_ < tokens_.size()) fail_choosing("word", {"and", "or"});
        return parsed;
    }

private:
    [[noreturn]] void fail(std::string_view problem) const {
        const size_t column = next_ < tokens_.size() ? tokens_[next_].column : text_.size() + 1;
        throw InputError(fmt::format("bad rule '{}', column {}: {}", one_line(text_, 200), column, problem));
    }

    [[noreturn]] void fail_choosing(std::string_view kind, const std::vector<std::string>& valid) const {
        if (next_ == tokens_.size())
            fail(fmt::format("the rule ends too soon; expected a {} such as '{}'", kind, valid.front()));
        fail(unknown_name(kind, tokens_[next_].text, valid).what());
    }

    size_t words_matched(const std::vector<std::string_view>& words) const {
        size_t count = 0;
        while (count < words.size() && next_ + count < tokens_.size() && tokens_[next_ + count].text == words[count])
            ++count;
        return count;
    }

    bool take(std::string_view phrase) {
        const auto words = split(phrase, ' ');
        if (words_matched(words) < words.size()) return false;
        next_ += words.size();
        return true;
    }

    Conjunction conjunction() {
        Conjunction conditions;
        if (take("every case")) return conditions;
        do {
            conditions.push_back(condition());
        } while (take("and"));
        return conditions;
    }

    const Phrase& longest_phrase() {
        const Phrase* best = nullptr;
        size_t furthest = 0;
        for (const Phrase& phrase : phrases()) {
            const size_t matched = words_matched(phrase.words);
            furthest = std::max(furthest, matched);
            if (matched == phrase.words.size() && (best == nullptr || matched > best->words.size())) best = &phrase;
        }
        // A flag that more words would extend, as in "a is stretched on the inermost axis", is that longer flag
        // mistyped.
        if (best != nullptr && (best->property->kind != PropertyKind::flag || best->words.size() == furthest)) {
            next_ += best->words.size();
            return *best;
        }
        std::vector<std::string> continuations;
        for (const Phrase& phrase : phrases()) {
            if (words_matched(phrase.words) == furthest) continuations.emplace_back(phrase.words[furthest]);
        }
        next_ += furthest;
        fail_choosing("word", continuations);
    }

    Condition condition() {
        if (next_ + 1 < tokens_.size() && take("key")) return comparison(foreign_key_property(tokens_[next_++].text));
        const Phrase& phrase = longest_phrase();
        if (phrase.property->kind != PropertyKind::flag) return comparison(phrase.property);
        return {phrase.property, Relation::one_of, {int64_t{phrase.denied ? 0 : 1}}};
    }

    Condition comparison(const PropertyPointer& property) {
        const auto* verb = std::ranges::find_if(verbs, [&](const Verb& each) { return take(each.words); });
        if (verb == verbs.end()) fail_choosing("word", {"is", "of"});
        if (verb->relation >= Relation::at_least && property->kind != PropertyKind::number)
            fail(property->name + " is not a number");
        Condition parsed{property, verb->relation, {}};
        const bool bracketed = verb->takes_list && take("(");
        do {
            parsed.values.push_back(value(*property, verb->shift));
        } while (verb->takes_list && take(","));
        if (bracketed && !take(")")) fail_choosing("word", {")", ","});
        return parsed;
    }

    Value value(const Property& property, int shift) {
        if (next_ == tokens_.size()) fail("the rule ends too soon; expected a value of " + property.name);
        std::string word = tokens_[next_].text;
        if (property.kind == PropertyKind::number) {
            const auto number = parse_integer(word);
            if (!number || *number < -1 || *number > max_elements + 1)
                fail(fmt::format("'{}' is not a whole number from 0 to 2^40", one_line(word, 40)));
            ++next_;
            return *number + shift;
        }
        if (&property == case_property().get()) word = to_id(parse_recorded_case(word));
        if (const KeyInfo* key = key_behind(property);
            key != nullptr && (word != "unset" || property.name == key->name))
            word = key_value(*key, word);
        const auto& words = property.words;
        // Imported results may hold any type, and the names of those that bcast lacks have an underscore.
        const bool foreign_type = property.name.ends_with("type") && word.contains('_');
        if (!words.empty() && !foreign_type && !std::ranges::contains(words, word)) fail_choosing(property.name, words);
        if (words.empty() && (word == "(" || word == ")" || word == ",")) fail("expected a value of " + property.name);
        ++next_;
        return word;
    }

    /// A value that no case can have would make "is not" hold for all.
    std::string key_value(const KeyInfo& key, const std::string& word) const {
        if (std::ranges::contains(key.values, word)) return word;
        if (key.values.size() > 1) fail_choosing(key.name, key.values);
        try {
            std::vector<std::string> shapes;
            for (const std::string_view shape : split(word, '_')) shapes.push_back(to_text(parse_shape(shape)));
            return join(shapes, "_");
        } catch (const InputError&) {
            fail(fmt::format("{} is '{}' or shapes such as 2x3_1x3, not '{}'", key.name, key.values.front(),
                             one_line(word, 40)));
        }
    }

    std::string_view text_;
    std::vector<Token> tokens_;
    size_t next_ = 0;
};

}  // namespace

Rule parse_rule(std::string_view text) {
    if (text.size() > max_rule_length)
        throw InputError(fmt::format("a rule is past the limit of {} characters", max_rule_length));
    // A rule that was copied from a web page may have no-break spaces.
    return Parser(replace_all(std::string(text), "\u00a0", " ")).rule();
}

}  // namespace bcast
