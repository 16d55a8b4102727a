#include "semantics/result.hpp"

#include <cctype>

#include "support/text.hpp"

namespace bcast {
namespace {

constexpr std::string_view trial_note = "in run ";

bool is_digit(char letter) {
    return letter >= '0' && letter <= '9';
}

bool is_letter(char letter) {
    return std::isalpha(static_cast<unsigned char>(letter)) != 0;
}

/// "/src/dnn/net.cpp:12:" becomes "net.cpp:12:".
std::string_view without_folders(std::string_view word) {
    const size_t last = word.rfind('/');
    if (last == std::string_view::npos) return word;
    const bool is_path = word.find('/') != last || word.find('.', last) != std::string_view::npos;
    return is_path ? word.substr(last + 1) : word;
}

/// A list of numbers becomes one N too, or each rank would have a message of its own.
void append_number(std::string& text) {
    const size_t last = text.find_last_not_of(" ,x-");
    if (last != std::string::npos && text[last] == 'N' && (last == 0 || !is_letter(text[last - 1]))) {
        text.resize(last + 1);
    } else {
        text += 'N';
    }
}

}  // namespace

void note_trial(Outcome& outcome, int index) {
    if (index > 0) outcome.detail.insert(0, std::string(trial_note) + std::to_string(index + 1) + ": ");
}

int noted_trial(const Outcome& outcome) {
    if (!outcome.detail.starts_with(trial_note)) return 0;
    const std::string_view number = split(std::string_view(outcome.detail).substr(trial_note.size()), ':').front();
    return static_cast<int>(parse_integer(number).value_or(1)) - 1;
}

std::string message_class(const Outcome& outcome) {
    std::string text;
    if (outcome.detail.empty() || is_silently_wrong(outcome.status) || outcome.status == Status::accepted_invalid)
        return text;
    const std::string_view message =
        std::string_view(outcome.detail).substr(noted_trial(outcome) > 0 ? outcome.detail.find(':') + 1 : 0);
    for (std::string_view word : split(message, ' ')) {
        word = without_folders(word);
        if (!text.empty()) text += ' ';
        for (size_t at = 0; at < word.size();) {
            if (!is_digit(word[at])) {
                text += word[at++];
                continue;
            }
            const bool address = word.substr(at).starts_with("0x") && word.size() > at + 5;
            at = word.find_first_not_of(address ? "0123456789abcdefABCDEFx" : "0123456789.", at);
            append_number(text);
        }
    }
    return text;
}

}  // namespace bcast
