// One libFuzzer program for each parser, chosen by BCAST_FUZZ_TARGET. A parser may refuse its input with an
// InputError; what it accepts must be written back as something that reads the same.

#include <unistd.h>

#include "gate/expected.hpp"
#include "generators/case_stream.hpp"
#include "rules/case_table.hpp"
#include "rules/rule_parser.hpp"
#include "semantics/case_id.hpp"
#include "semantics/comparison.hpp"
#include "store/backend_ops_import.hpp"
#include "store/listing_import.hpp"
#include "support/error.hpp"

namespace bcast::fuzz {

template <class Rewrite>
void require_stable(const std::string& once, Rewrite rewrite) {
    try {
        if (rewrite(once) != once) std::abort();
    } catch (const InputError& error) {
        // Writing a rule out in words can make it longer than it was typed.
        if (std::string_view(error.what()).find("limit") == std::string_view::npos) std::abort();
    }
}

Path file_with(std::string_view text, const char* extension) {
    Path file = std::filesystem::temp_directory_path() / ("bcast-fuzz-" + std::to_string(getpid()) + extension);
    write_file(file, text);
    return file;
}

void case_id(std::string_view text) {
    const Case item = parse_case(text);
    require_stable(to_id(item), [](const std::string& id) { return to_id(parse_case(id)); });
    CaseTable table;
    table.add(to_id(item));
    table.columns();
    if (total_bytes(item) > 4096) return;
    // Every well-formed id must run, and the reference must pass its own check.
    const TrialSeries series(item, text);
    const Trial trial = series[static_cast<int>(text.size() % series.size())];
    if (trial.expected && compare(trial, reference(*trial.expected)).status != Status::pass) std::abort();
}

void rule(std::string_view text) {
    require_stable(to_text(parse_rule(text)), [](const std::string& written) { return to_text(parse_rule(written)); });
}

void expected(std::string_view text) {
    require_stable(to_text(parse_expected(text, "")),
                   [](const std::string& written) { return to_text(parse_expected(written, "")); });
}

void listing(std::string_view text) {
    for (const ListedTarget& target : parse_listing(text, "")) {
        for (const auto& [id, status] : target.failures)
            require_stable(id, [](const std::string& each) { return to_id(parse_case(each)); });
    }
}

void backend_ops(std::string_view text) {
    for (const auto& [device, results] : read_backend_ops(file_with(text, ".csv")).devices) {
        for (const Result& result : results)
            require_stable(result.id, [](const std::string& id) { return to_id(parse_recorded_case(id)); });
    }
}

}  // namespace bcast::fuzz

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    try {
        bcast::fuzz::BCAST_FUZZ_TARGET({reinterpret_cast<const char*>(data), size});
    } catch (const bcast::InputError&) {
        return 0;
    }
    return 0;
}
