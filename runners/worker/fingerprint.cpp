#include "runners/worker/fingerprint.hpp"

#include <link.h>
#include <sys/stat.h>

#include "runners/protocol/journal.hpp"
#include "runners/worker/checker.hpp"
#include "semantics/case_id.hpp"
#include "support/hash.hpp"

namespace bcast {

uint64_t fingerprint_of_loaded_code() {
    uint64_t fingerprint = 0;
    const auto add = [](dl_phdr_info* library, size_t /*size*/, void* into) {
        struct stat file{};
        const char* path = library->dlpi_name[0] == '\0' ? "/proc/self/exe" : library->dlpi_name;
        if (stat(path, &file) == 0)
            *static_cast<uint64_t*>(into) += mix(mix(file.st_size, file.st_mtim.tv_sec), file.st_mtim.tv_nsec);
        return 0;
    };
    dl_iterate_phdr(add, &fingerprint);
    return fingerprint;
}

void load_plugins(Engine& engine) {
    // A Conv brings in libraries of its own, such as cuDNN's engines.
    for (const std::string_view id : {warm_up_case, std::string_view("add/f32/conv:1x2x2x2/1x2x2x2")})
        check_alone(engine, TrialSeries(parse_case(id), id, engine.traits.precision));
}

}  // namespace bcast
