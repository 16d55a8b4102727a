#pragma once

#include <memory>
#include <string>
#include <vector>

#include "support/files.hpp"

namespace bcast {

/// A quoted field that a spreadsheet will not take for a formula. `CsvReader` gives the text back as it was.
std::string csv_field(std::string_view text);

/// Reads a table row by row. The header is the first line that names the required columns, and shows the separator.
class CsvReader {
public:
    CsvReader(Path path, const std::vector<std::string>& required_columns);
    CsvReader(CsvReader&&) noexcept;
    ~CsvReader();

    /// Past the end of any row for a column that is not there.
    size_t column(std::string_view name) const;

    /// Skips blank rows. False at the end. With `preface`, a row may begin with text that is no field, which is put
    /// there.
    bool next(std::string* preface = nullptr);
    std::string_view operator[](size_t column) const;

    /// "results.csv:12"
    std::string place() const;

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace bcast
