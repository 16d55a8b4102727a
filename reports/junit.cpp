#include "reports/junit.hpp"

#include <fmt/core.h>

#include <pugixml.hpp>
#include <sstream>

#include "reports/rerun.hpp"
#include "support/text.hpp"

namespace bcast {
namespace {

constexpr size_t cases_a_test = 10;

struct Test {
    uint64_t checked = 0;
    uint64_t deviations = 0;
    Rows shown;
};

using Tests = std::map<std::pair<std::string_view, const Op*>, Test>;

Tests tests_of(const Assessment& assessment) {
    const ResultTable& results = assessment.results;
    Tests tests;
    auto test = tests.end();
    for (Row row = 0; row < results.size(); ++row) {
        const std::pair<std::string_view, const Op*> key(results.kind(row).suite, &results.cases().op(row));
        if (test == tests.end() || test->first != key) test = tests.try_emplace(key).first;
        if (is_checked(results.status(row))) ++test->second.checked;
        if (!deviation_of({results.status(row), results.kind(row).cause}, assessment.verdict.allowed[row],
                          assessment.verdict.expected_cause(row)))
            continue;
        if (test->second.deviations++ < cases_a_test) test->second.shown.push_back(row);
    }
    return tests;
}

}  // namespace

std::string junit_xml(const Assessment& assessment) {
    const RunRecord& record = assessment.run.record;
    const std::string target = record.target.text();
    pugi::xml_document document;
    pugi::xml_node suite = document.append_child("testsuites").append_child("testsuite");
    suite.append_attribute("name") = target.c_str();
    std::map<std::string, unsigned> totals{{"tests", 0}, {"failures", 0}, {"errors", 0}, {"skipped", 0}};
    const auto add_test = [&](const std::string& name) {
        ++totals["tests"];
        pugi::xml_node test = suite.append_child("testcase");
        test.append_attribute("classname") = target.c_str();
        test.append_attribute("name") = name.c_str();
        return test;
    };
    const auto mark = [&](pugi::xml_node test, const std::string& kind, const std::string& message) {
        ++totals[kind == "skipped" ? kind : kind + "s"];
        pugi::xml_node node = test.append_child(kind.c_str());
        node.append_attribute("message") = one_line(message, 400).c_str();
        return node;
    };

    if (record.state != RunState::complete)
        mark(add_test("run"), record.state == RunState::unavailable ? "skipped" : "error", record.reason);
    const Tests tests = tests_of(assessment);
    Rows shown;
    for (const auto& [key, test] : tests) shown.insert(shown.end(), test.shown.begin(), test.shown.end());
    const auto rows = read_rows(assessment.run, shown);
    for (const auto& [key, test] : tests) {
        const pugi::xml_node node = add_test(fmt::format("{}/{}", key.first, key.second->name));
        if (test.deviations == 0) {
            if (test.checked == 0) mark(node, "skipped", "no case could be checked");
            continue;
        }
        std::string text;
        for (const Row row : test.shown) {
            text += fmt::format("{}, expected {}: {}\n  {}\n", info(assessment.results.status(row)).name,
                                expectation_text(assessment, row), one_line(rows.at(row).outcome.detail, 400),
                                rerun_command(record, assessment.expected_option, {&rows.at(row), 1}));
        }
        mark(node, "failure", counted(test.deviations, "case") + " not as expected").text() = text.c_str();
    }
    for (const auto& [name, total] : totals) suite.append_attribute(name.c_str()) = total;
    std::ostringstream xml;
    document.save(xml, "  ");
    return xml.str();
}

}  // namespace bcast
