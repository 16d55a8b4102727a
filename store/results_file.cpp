#include "store/results_file.hpp"

#include <fmt/core.h>

#include "semantics/cause.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace bcast {
namespace {

constexpr std::string_view header = "case,status,detail,kernel,as_run,suite,company,cause,defect\n";

void set_line(std::string& line, const Result& result, std::string_view defect) {
    line.assign(result.id).append(",").append(info(result.outcome.status).name);
    for (const std::string* text : {&result.outcome.detail, &result.outcome.kernel}) {
        line += ',';
        if (!text->empty()) line += csv_field(*text);
    }
    line.append(",").append(result.as_run).append(",").append(result.suite).append(",");
    for (const std::string* text : {&result.outcome.company, &result.outcome.cause})
        line.append(text->empty() ? "" : csv_field(*text)) += ',';
    line.append(defect) += '\n';
}

}  // namespace

RunWriter::RunWriter(const Path& folder, RunRecord record)
    : lock_(lock_folder(folder)), run_{folder, std::move(record)}, file_(folder / results_file) {
    run_.record.state = RunState::started;
    run_.record.reason = "it did not finish";
    run_.record.cases = 0;
    write_record(folder, run_.record);
    for (const char* report : {"report.md", "listing.md", "junit.xml", "defects.json"})
        std::filesystem::remove(folder / report);
    file_.write(header);
}

void RunWriter::add(const Result& result) {
    table.add(result);
    set_line(line_, result, result.defect);
    file_.write(line_);
}

StoredRun RunWriter::finish(RunState state, std::string reason) {
    file_.commit();
    run_.record.state = state;
    run_.record.reason = std::move(reason);
    run_.record.cases = table.size();
    write_record(run_.folder, run_.record);
    return run_;
}

ResultReader::ResultReader(const StoredRun& run)
    : run_(run),
      csv_(run.folder / results_file, {"case", "status", "detail", "kernel", "as_run", "suite"}),
      columns_{csv_.column("case"),    csv_.column("status"), csv_.column("detail"),
               csv_.column("kernel"),  csv_.column("as_run"), csv_.column("suite"),
               csv_.column("company"), csv_.column("cause"),  csv_.column("defect")} {}

const Result* ResultReader::next() {
    const auto damaged = [&](std::string_view why) {
        return InputError(fmt::format("{}: truncated or edited: {}", place(), why));
    };
    if (!csv_.next()) {
        if (count_ != run_.record.cases)
            throw damaged(
                fmt::format("{} where run.json says {}", counted(count_, "result"), grouped(run_.record.cases)));
        return nullptr;
    }
    const StatusInfo* status = find_named(status_table, csv_[columns_[1]]);
    if (status == nullptr) throw damaged(unknown_name("status", csv_[columns_[1]], names_in(status_table)).what());
    result_.id = csv_[columns_[0]];
    result_.outcome.status = status->status;
    result_.outcome.detail = csv_[columns_[2]];
    result_.outcome.kernel = csv_[columns_[3]];
    result_.as_run = csv_[columns_[4]];
    result_.suite = csv_[columns_[5]];
    result_.outcome.company = csv_[columns_[6]];
    result_.outcome.cause = csv_[columns_[7]];
    result_.defect = csv_[columns_[8]];
    // Results of bcast 0.1 have no causes. A refusal's is its message; a crash's needs its signal.
    if (status->status != Status::crash) add_cause_from_message(result_.outcome);
    if (find_named(run_.record.suites, result_.suite) == nullptr)
        throw damaged(fmt::format("'{}' is not a suite of this run", one_line(result_.suite, 40)));
    ++count_;
    return &result_;
}

void read_results(const StoredRun& run, ResultTable& into) {
    if (!run.record.has_results()) return;
    ResultReader reader(run);
    while (const Result* result = reader.next()) {
        try {
            into.add(*result);
        } catch (const InputError& error) {
            throw InputError(fmt::format("{}: {}", reader.place(), error.what()));
        }
    }
}

ResultTable read_results(const StoredRun& run) {
    ResultTable table;
    read_results(run, table);
    return table;
}

void write_defect_column(const StoredRun& run, const std::function<std::string_view(Row)>& defect_of) {
    AtomicFile file(run.folder / results_file);
    file.write(header);
    std::string line;
    Row row = 0;
    for (ResultReader reader(run); const Result* result = reader.next(); ++row) {
        set_line(line, *result, defect_of(row));
        file.write(line);
    }
    file.commit();
}

std::map<Row, Result> read_rows(std::span<const StoredRun* const> runs, const Rows& rows) {
    std::map<Row, Result> results;
    Row start = 0;
    for (const StoredRun* run : runs) {
        const auto size = static_cast<Row>(run->record.cases);
        Rows own;
        for (const Row row : rows) {
            if (row >= start && row - start < size) own.push_back(row - start);
        }
        for (auto& [row, result] : read_rows(*run, own)) results[start + row] = std::move(result);
        start += size;
    }
    return results;
}

std::map<Row, Result> read_rows(const StoredRun& run, const Rows& rows) {
    std::map<Row, Result> results;
    for (const Row row : rows) results[row];
    if (results.empty()) return results;
    ResultReader reader(run);
    Row row = 0;
    for (auto& [wanted, whole] : results) {
        const Result* result = nullptr;
        for (; row <= wanted; ++row) result = reader.next();
        if (result != nullptr) whole = *result;
    }
    return results;
}

}  // namespace bcast
