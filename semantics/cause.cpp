#include "semantics/cause.hpp"

#include <algorithm>
#include <set>

#include "semantics/op.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace bcast {
namespace {

struct KindInfo {
    std::string_view name;
    std::string_view key;
    bool particulars_matter = false;
};

// What is read from outside a buffer depends on the heap, so poison there says no more than other nonsense.
constexpr std::array<KindInfo, 21> kinds{{
    {"", ""},
    {"strides", "misread"},
    {"elements", "misread"},
    {"swapped", "swapped"},
    {"left out", "left out"},
    {"scaled", "scaled"},
    {"offset", "offset"},
    {"untruncated", "untruncated"},
    {"precision", "precision", true},
    {"unwritten", "unexplained"},
    {"unexplained", "unexplained"},
    {"rank", "rank"},
    {"extents", "extents"},
    {"type", "type", true},
    {"message", "message", true},
    {"memory", "memory"},
    {"overrun", "overrun"},
    {"company", "company"},
    {"damage", "damage"},
    {"varies", "varies"},
    {"misread", "misread"},
}};

/// A detail is cut at some 400 characters, before which names of other lengths shift the text.
constexpr size_t longest_message = 240;

std::string_view kind_name_in(std::string_view cause) {
    return trim(cause.substr(0, cause.find(':')));
}

bool is_word_letter(char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
}

/// Whether a word of a message names an op, node or tensor of our own graphs.
bool is_our_name(std::string_view word, bool is_quoted) {
    static const std::set<std::string_view, std::less<>> names = [] {
        std::set<std::string_view, std::less<>> made{"tested", "after", "before", "other", "Relu", "Concat"};
        for (const Op& op : op_table()) made.insert(op.onnx_name);
        return made;
    }();
    if (word.starts_with("after_")) return true;
    const bool is_operand = word[0] >= 'a' && word[0] <= 'f' && (word.size() == 1 || word[1] == '_');
    return is_operand || (names.contains(word) && (is_quoted || word[0] < 'a'));
}

}  // namespace

std::string make_cause(CauseKind kind, std::string_view particulars) {
    return std::string(kinds[static_cast<size_t>(kind)].name)
        .append(particulars.empty() ? "" : ": ")
        .append(particulars);
}

CauseKind kind_of_cause(std::string_view cause) {
    const KindInfo* kind = find_named(kinds, kind_name_in(cause));
    return kind == nullptr         ? CauseKind::unknown
           : kind == &kinds.back() ? CauseKind::elements
                                   : static_cast<CauseKind>(kind - kinds.data());
}

std::string_view particulars_of(std::string_view cause) {
    const size_t colon = cause.find(':');
    return colon == std::string_view::npos ? "" : trim(cause.substr(colon + 1));
}

std::string cause_key(std::string_view cause) {
    const KindInfo& kind = require_named(kinds, "cause", lower(kind_name_in(cause)));
    return std::string(kind.key)
        .append(kind.particulars_matter ? ": " : "")
        .append(kind.particulars_matter ? particulars_of(cause) : "");
}

void add_cause_from_message(Outcome& outcome) {
    const Status status = outcome.status;
    if (!outcome.cause.empty() || !is_failure(status) || status == Status::timeout || status == Status::unstable)
        return;
    const std::string text = message_class(outcome);
    std::string plain;
    for (size_t at = 0; at < text.size() && plain.size() < longest_message;) {
        const size_t end =
            std::find_if_not(text.begin() + static_cast<ptrdiff_t>(at), text.end(), is_word_letter) - text.begin();
        if (end == at) {
            plain += text[at++];
            continue;
        }
        const std::string_view word = std::string_view(text).substr(at, end - at);
        const bool is_quoted = at > 0 && std::string_view("'\"(!").find(text[at - 1]) != std::string_view::npos;
        const bool is_type = word == "fN" || word == "bfN" || word == "iN" || word == "uN";
        plain += is_type ? "T" : is_our_name(word, is_quoted) ? "X" : word;
        at = end;
    }
    if (!trim(plain).empty()) outcome.cause = make_cause(CauseKind::message, trim(plain));
}

}  // namespace bcast
