#include "store/csv.hpp"

#include <csv.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <span>
#include <utility>

#include "support/error.hpp"
#include "support/text.hpp"

namespace bcast {
namespace {

constexpr std::string_view formula_starts = "=+-@'";

/// Text before the first quotation mark of a line, unless that mark opens a later field.
std::string_view take_preface(std::string_view& line, char separator) {
    const size_t quote = line.find('"');
    const size_t last = quote == std::string_view::npos ? quote : line.substr(0, quote).find_last_not_of(' ');
    if (last == std::string_view::npos || line[last] == separator) return {};
    return std::exchange(line, line.substr(quote)).substr(0, last + 1);
}

}  // namespace

std::string csv_field(std::string_view text) {
    std::string plain(text);
    if (!plain.empty() && formula_starts.contains(plain.front())) plain.insert(0, "'");
    std::string field(csv_write(nullptr, 0, plain.data(), plain.size()), '\0');
    csv_write(field.data(), field.size(), plain.data(), plain.size());
    return field;
}

struct CsvParser {
    explicit CsvParser(char separator) {
        csv_init(&state, CSV_STRICT | CSV_STRICT_FINI);
        csv_set_delim(&state, separator);
    }
    CsvParser(const CsvParser&) = delete;
    CsvParser& operator=(const CsvParser&) = delete;
    ~CsvParser() { csv_free(&state); }

    /// Takes one line. `complete` stays false while a quoted field runs on.
    bool feed(std::string_view line) {
        if (complete) size = 0;
        complete = false;
        return csv_parse(&state, line.data(), line.size(), on_field, on_row, this) == line.size() &&
               csv_parse(&state, "\n", 1, on_field, on_row, this) == 1;
    }

    static void on_field(void* text, size_t length, void* self) {
        auto& parser = *static_cast<CsvParser*>(self);
        if (parser.size == parser.fields.size()) parser.fields.emplace_back();
        parser.fields[parser.size++].assign(static_cast<const char*>(text), length);
    }

    static void on_row(int /*terminator*/, void* self) { static_cast<CsvParser*>(self)->complete = true; }

    csv_parser state{};
    std::vector<std::string> fields;  ///< The first `size` are this row's. The strings are reused.
    size_t size = 0;
    bool complete = true;
};

struct CsvReader::State {
    bool next_line(std::string_view& line) {
        if (rest.empty()) {
            if (!std::getline(file, chunk)) return false;
            require_text(path, chunk);
            rest = line_number == 0 ? without_byte_order_mark(chunk) : chunk;
        }
        line = rest.substr(0, rest.find('\r'));
        rest.remove_prefix(std::min(rest.size(), line.size() + 1));
        ++line_number;
        return true;
    }

    Path path;
    std::ifstream file;
    std::string chunk;
    std::string_view rest;
    size_t line_number = 0;
    std::unique_ptr<CsvParser> parser;
    std::vector<std::string> header;
    char separator = ',';
};

CsvReader::CsvReader(Path path, const std::vector<std::string>& required_columns) : state_(std::make_unique<State>()) {
    State& state = *state_;
    state.path = std::move(path);
    state.file.open(state.path, std::ios::binary);
    if (!state.file) throw InputError(fmt::format("cannot read {}: {}", state.path.string(), std::strerror(errno)));
    std::vector<std::string> fewest_missing = required_columns;
    for (std::string_view line; state.next_line(line);) {
        const auto is_named = [text = lower(line)](const std::string& name) { return text.contains(name); };
        if (std::ranges::none_of(required_columns, is_named)) continue;
        for (const char separator : {',', ';', '\t', '|'}) {
            state.parser = std::make_unique<CsvParser>(separator);
            if (!state.parser->feed(line) || !state.parser->complete) continue;
            state.separator = separator;
            state.header.clear();
            for (size_t i = 0; i < state.parser->size; ++i)
                state.header.push_back(lower(trim(state.parser->fields[i])));
            std::vector<std::string> missing = required_columns;
            std::erase_if(missing, [&](const std::string& name) { return column(name) != SIZE_MAX; });
            if (missing.empty()) return;
            if (missing.size() < fewest_missing.size()) fewest_missing = missing;
        }
    }
    throw InputError(
        fmt::format("{} has no header row with the columns {}", state.path.string(), join(fewest_missing, ", ")));
}

CsvReader::CsvReader(CsvReader&&) noexcept = default;
CsvReader::~CsvReader() = default;

size_t CsvReader::column(std::string_view name) const {
    const auto found = std::ranges::find(state_->header, name);
    return found == state_->header.end() ? SIZE_MAX : found - state_->header.begin();
}

bool CsvReader::next(std::string* preface) {
    CsvParser& parser = *state_->parser;
    for (std::string_view line; state_->next_line(line);) {
        if (parser.complete && trim(line).empty()) continue;
        if (preface != nullptr && parser.complete) *preface = take_preface(line, state_->separator);
        if (!parser.feed(line)) throw InputError(place() + ": a quotation mark is out of place");
        const std::span fields(parser.fields.data(), parser.size);
        if (!parser.complete ||
            std::ranges::all_of(fields, [](const std::string& field) { return trim(field).empty(); }))
            continue;
        const size_t named = state_->header.size() - std::ranges::count(state_->header, "");
        const bool spills = fields.size() > state_->header.size() && !fields.back().empty();
        if (fields.size() < named || spills)
            throw InputError(
                fmt::format("{}: {} where the header has {}", place(), counted(fields.size(), "field"), named));
        return true;
    }
    if (!parser.complete) throw InputError(place() + ": the file is truncated inside a quoted field");
    return false;
}

std::string_view CsvReader::operator[](size_t column) const {
    if (column >= state_->parser->size) return {};
    const std::string_view field = trim(state_->parser->fields[column]);
    const bool escaped = field.size() > 1 && field[0] == '\'' && formula_starts.contains(field[1]);
    return escaped ? field.substr(1) : field;
}

std::string CsvReader::place() const {
    return fmt::format("{}:{}", state_->path.string(), state_->line_number);
}

}  // namespace bcast
