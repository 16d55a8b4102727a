#include "reports/program_template.hpp"

#include <algorithm>

#include "support/text.hpp"

namespace bcast {
namespace {

bool holds(std::string_view tests, const ProgramTemplate::Blanks& blanks) {
    const auto words = split(tests, ' ');
    return std::ranges::all_of(words, [&](std::string_view test) {
        const size_t equals = test.find('=');
        const bool denied = equals != std::string_view::npos && equals > 0 && test[equals - 1] == '!';
        const auto blank = blanks.find(test.substr(0, denied ? equals - 1 : equals));
        const auto values = split(test.substr(equals + 1), ',');
        return (blank != blanks.end() && std::ranges::contains(values, blank->second)) != denied;
    });
}

}  // namespace

ProgramTemplate::ProgramTemplate(std::string_view text) {
    constexpr std::string_view mark = "@section ";
    std::string* section = nullptr;
    for (const std::string_view line : split(trim(text), '\n')) {
        if (line.starts_with(mark)) {
            section = &sections_[std::string(line.substr(mark.size(), line.rfind('@') - mark.size()))];
        } else if (section != nullptr) {
            section->append(line) += '\n';
        }
    }
    const std::string names = replace_all(sections_["names"], "\n", " ");
    for (const std::string_view pair : split(names, ' '))
        names_.emplace(pair.substr(0, pair.find('=')), pair.substr(pair.find('=') + 1));
}

std::string ProgramTemplate::filled(std::string_view section, const Blanks& blanks) const {
    constexpr std::string_view mark = "@if ";
    const auto found = sections_.find(section);
    if (found == sections_.end()) return {};
    std::string text;
    for (std::string_view line : split(trim(found->second), '\n')) {
        if (line.starts_with(mark)) {
            const size_t end = line.find('@', 1);
            if (!holds(line.substr(mark.size(), end - mark.size()), blanks)) continue;
            line = trim(line.substr(end + 1));
        }
        text.append(line) += '\n';
    }
    for (const auto& [name, value] : blanks) text = replace_all(std::move(text), "@" + name + "@", value);
    return text;
}

std::string ProgramTemplate::name_for(std::string_view word) const {
    const auto found = names_.find(word);
    return found == names_.end() ? std::string(word) : found->second;
}

}  // namespace bcast
