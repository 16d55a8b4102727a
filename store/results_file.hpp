#pragma once

#include <map>

#include "store/csv.hpp"
#include "store/result_table.hpp"
#include "store/run_record.hpp"

namespace bcast {

/// Writes a target's folder. From the start, the folder no longer passes for the earlier run's; that run's results.csv
/// stays until the new one is whole.
class RunWriter {
public:
    RunWriter(const Path& folder, RunRecord record);

    void add(const Result& result);
    StoredRun finish(RunState state, std::string reason = {});

    /// The results so far.
    ResultTable table;

private:
    Descriptor lock_;
    StoredRun run_;
    AtomicFile file_;
    std::string line_;
};

/// A run whose folder is still locked, so that its reports can be added.
struct FinishedRun {
    std::unique_ptr<RunWriter> writer;
    StoredRun run;

    const ResultTable& results() const { return writer->table; }
};

class ResultReader {
public:
    explicit ResultReader(const StoredRun& run);

    /// Nothing at the end. Throws InputError if rows are missing.
    const Result* next();
    std::string place() const { return csv_.place(); }

private:
    const StoredRun& run_;
    CsvReader csv_;
    std::array<size_t, 9> columns_;
    Result result_;
    uint64_t count_ = 0;
};

void read_results(const StoredRun& run, ResultTable& into);
ResultTable read_results(const StoredRun& run);

/// Some rows with all their columns.
std::map<Row, Result> read_rows(const StoredRun& run, const Rows& rows);
/// The same for runs that were read into one table in turn.
std::map<Row, Result> read_rows(std::span<const StoredRun* const> runs, const Rows& rows);

/// Writes results.csv again, with the id of each row's defect.
void write_defect_column(const StoredRun& run, const std::function<std::string_view(Row)>& defect_of);

}  // namespace bcast
