#include "workflows/installation.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "support/error.hpp"
#include "support/text.hpp"

namespace bcast {
namespace {

/// Its file has a longer name, so that it hides no package.
Path shipped_adapter(const Path& folder, const std::string& name) {
    const std::string ending = "_adapter.py";
    std::vector<std::string> names;
    for (const auto& entry : std::filesystem::directory_iterator(folder)) {
        const std::string file = entry.path().filename().string();
        if (file == lower(name) + ending) return entry.path();
        if (file.ends_with(ending)) names.push_back(file.substr(0, file.size() - ending.size()));
    }
    std::ranges::sort(names);
    throw InputError(
        fmt::format("unknown adapter '{}'; give a .py file, or one of {}", one_line(name, 80), join(names, ", ")));
}

}  // namespace

Installation Installation::of_this_program() {
    return {std::filesystem::canonical("/proc/self/exe").parent_path().parent_path()};
}

std::vector<Target> Installation::targets() const {
    std::vector<Path> folders;
    if (const char* more = std::getenv("BCAST_WORKERS")) {
        for (const std::string_view folder : split(more, ':')) folders.emplace_back(folder);
    }
    folders.push_back(prefix / "libexec/bcast");
    std::vector<Target> all = adapted;
    for (Target& target : find_targets(folders)) {
        const auto is_namesake = [&](const Target& each) { return each.name == target.name; };
        if (std::ranges::none_of(adapted, is_namesake)) all.push_back(std::move(target));
    }
    return all;
}

Target Installation::target(std::string_view name) const {
    try {
        return target_named(adapted, name);
    } catch (const InputError&) {
        return target_named(targets(), name);
    }
}

void Installation::use_adapter(const std::string& name, const std::string& python) {
    if (name.empty()) throw InputError("--python goes with --adapter");
    // Links stay as they are: a virtual environment's interpreter is one.
    const bool is_path = python.contains('/');
    Adapter adapter{std::filesystem::absolute(name),
                    "",
                    python.empty() ? "python3"
                    : is_path      ? std::filesystem::absolute(python).string()
                                   : python,
                    prefix / "share/bcast/python",
                    prefix / "lib/libbcast_python.so",
                    ""};
    const bool is_file = name.substr(0, name.find(':')).find_first_of("/.") != std::string::npos;
    if (!is_file) {
        adapter.file = shipped_adapter(prefix / "share/bcast/adapters", name.substr(0, name.find(':')));
        adapter.argument = !name.contains(':') ? "" : name.substr(name.find(':') + 1);
    } else if (!is_regular_file(adapter.file)) {
        throw InputError(fmt::format("there is no adapter file {}", name));
    }
    adapter.as_typed = " --adapter " + shell_word(is_file ? adapter.file.string() : name) +
                       (python.empty() ? "" : " --python " + shell_word(adapter.python));
    adapted = targets_of(adapter);
}

}  // namespace bcast
