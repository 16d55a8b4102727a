#include "workflows/installation.hpp"

#include <cstdlib>

#include "support/text.hpp"

namespace bcast {

Installation Installation::of_this_program() {
    return {std::filesystem::canonical("/proc/self/exe").parent_path().parent_path()};
}

std::vector<Target> Installation::targets() const {
    std::vector<Path> folders;
    if (const char* more = std::getenv("BCAST_WORKERS")) {
        for (const std::string_view folder : split(more, ':')) folders.emplace_back(folder);
    }
    folders.push_back(prefix / "libexec/bcast");
    return find_targets(folders);
}

}  // namespace bcast
