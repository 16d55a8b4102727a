#pragma once

#include <map>
#include <string>

namespace bcast {

/// A runner's reproducer.cpp.in. It has sections, each begun by a line `@section name@`. In them `@name@` is a blank,
/// and a line that starts `@if name=one,other name!=third@` is kept only where that holds. The section `names` has
/// words such as `f32=CV_32F`, which are the engine's for ours.
class ProgramTemplate {
public:
    using Blanks = std::map<std::string, std::string, std::less<>>;

    explicit ProgramTemplate(std::string_view text);

    bool has(std::string_view section) const { return sections_.contains(section); }
    std::string filled(std::string_view section, const Blanks& blanks) const;

    /// The engine's word, or ours if it has none.
    std::string name_for(std::string_view word) const;

private:
    Blanks sections_;
    Blanks names_;
};

}  // namespace bcast
