// The GoogleTest program behind `ctest -L broadcast`. CTest asks it for its tests each time it starts, so a new
// engine or suite needs no rebuild.

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <CLI/CLI.hpp>

#include "suites/ctest/conformance.hpp"
#include "support/text.hpp"

namespace bcast {
namespace {

class DynamicTest : public testing::Test {
public:
    explicit DynamicTest(std::function<void()> body) : body_(std::move(body)) {}
    void TestBody() override { body_(); }

private:
    std::function<void()> body_;
};

/// A dash has a meaning in GoogleTest's filters.
std::string gtest_name(const ConformanceTest& test) {
    return replace_all(test.name, "-", "~");
}

std::string cmake_word(std::string_view text) {
    return fmt::format("[==[{}]==]", text);
}

std::string ctest_script(const std::vector<ConformanceTest>& tests, const std::string& command,
                         const std::string& fixture_prefix) {
    constexpr std::array<std::string_view, 3> fixture_roles{"FIXTURES_SETUP", "FIXTURES_REQUIRED", "FIXTURES_CLEANUP"};
    std::string script;
    for (const ConformanceTest& test : tests) {
        script += fmt::format(
            "add_test({0} {1} {2})\nset_tests_properties({0} PROPERTIES SKIP_RETURN_CODE {3} LABELS {4} {5} {6}{7})\n",
            cmake_word(test.name), command, cmake_word("--gtest_filter=Broadcast." + gtest_name(test)),
            static_cast<int>(ExitStatus::cannot_run), cmake_word(join(test.labels, ";")),
            fixture_roles[static_cast<size_t>(test.stage)], cmake_word(fixture_prefix + test.target),
            test.needs_whole_device ? " RESOURCE_LOCK bcast-device" : "");
    }
    return script;
}

int run(int argc, char** argv) {
    testing::InitGoogleTest(&argc, argv);
    const Installation installation = Installation::of_this_program();
    ConformanceOptions options{
        installation, {installation.prefix / "libexec/bcast"}, installation.expected(), "reports", {}, {}, {}};
    std::string script;
    CLI::App app("Runs bcast's suites as GoogleTest tests.", "bcast-conformance");
    app.add_option("--workers", options.workers, "Folders of workers");
    app.add_option("--expected", options.expected, "The folder of expected files");
    app.add_option("--reports", options.reports, "Where results and reports go");
    app.add_option("--suites", options.suites, "Suite names or files");
    app.add_option("--slow-suites", options.slow_suites, "Those for devices that compile each case");
    app.add_option("--require", options.required, "Devices that fail, and are not skipped, if they cannot run; or all");
    app.add_option("--write-ctest", script, "Write the tests as a CTest script and run nothing");
    app.add_option("--adapter", options.adapter, "An adapter, to test in place of the workers");
    app.add_option("--python", options.python, "Its interpreter");
    CLI11_PARSE(app, argc, argv);
    if (!options.adapter.empty()) options.installation.use_adapter(options.adapter, options.python);

    const std::vector<ConformanceTest> tests = conformance_tests(options);
    if (!script.empty()) {
        std::string command = cmake_word(std::filesystem::canonical("/proc/self/exe").string());
        for (int i = 1; i < argc; ++i) {
            if (!std::string_view(argv[i]).starts_with("--write-ctest=")) command += " " + cmake_word(argv[i]);
        }
        write_file(script, ctest_script(tests, command, options.reports + "/"));
        return 0;
    }
    for (const ConformanceTest& test : tests) {
        testing::RegisterTest("Broadcast", gtest_name(test).c_str(), nullptr, nullptr, __FILE__, __LINE__,
                              [&]() -> DynamicTest* { return new DynamicTest(test.body); });
    }
    if (RUN_ALL_TESTS() != 0) return static_cast<int>(ExitStatus::not_as_expected);
    const testing::UnitTest& unit = *testing::UnitTest::GetInstance();
    if (unit.test_to_run_count() == 0) return static_cast<int>(ExitStatus::bad_input);
    return static_cast<int>(unit.successful_test_count() > 0 ? ExitStatus::as_expected : ExitStatus::cannot_run);
}

}  // namespace
}  // namespace bcast

int main(int argc, char** argv) {
    try {
        return bcast::run(argc, argv);
    } catch (const std::exception& error) {
        std::fprintf(stderr, "bcast-conformance: %s\n", error.what());
        return static_cast<int>(bcast::ExitStatus::bad_input);
    }
}
