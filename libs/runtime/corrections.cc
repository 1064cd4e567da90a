#include "runtime/corrections.h"

#include "base/names.h"
#include "connectors/file/file.h"
#include "formats/text_encoders.h"
#include "record/packed.h"

namespace penstock::runtime {
namespace {

using record::Cell;
using record::CellKind;

constexpr const char* kRun = "penstock_run";
constexpr const char* kRow = "penstock_row";
constexpr const char* kReason = "penstock_reason";

// A leading apostrophe is marked too, so that the marks can be told from it.
bool needs_mark(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of("' "), text.size()));
  const bool is_number = text.size() > 1 && text[0] == '-' &&
                         text.find_first_not_of("0123456789.", 1) == std::string_view::npos;
  return !text.empty() && is_one_of(text[0], "=+-@\t\r\n") && !is_number;
}

std::string marked(std::string_view text) {
  return (needs_mark(text) ? "'" : "") + std::string(text);
}
std::string_view unmarked(std::string_view text) {
  return text.substr(text.starts_with('\'') && needs_mark(text) ? 1 : 0);
}

std::string shown(Cell cell) {
  return cell.kind == CellKind::kRows ? cell_json(cell) : std::string(cell.text());
}

// The columns of all inputs, and for each input where its own are among them.
struct Layout {
  std::vector<std::string> names;
  std::vector<std::vector<size_t>> places;

  explicit Layout(const v1::Plan& plan) {
    for (const v1::Input& input : plan.inputs()) {
      std::vector<size_t>& own = places.emplace_back();
      for (const std::string& name : input.columns()) {
        size_t place = 0;
        while (place < names.size() &&
               (loose_name(names[place]) != loose_name(name) || std::ranges::count(own, place) > 0))
          ++place;
        if (place == names.size()) names.push_back(name);
        own.push_back(place);
      }
    }
  }
};

v1::FileSettings settings_for(const std::string& path) {
  v1::FileSettings settings;
  settings.set_path(path);
  return settings;
}

Result<void> correct(v1::Failure& failure, const std::vector<size_t>& places,
                     std::span<const Cell> row) {
  const bool is_malformed = failure.cells().empty();
  if (is_malformed &&
      std::ranges::all_of(places, [&](size_t place) { return row[place].size == 0; }))
    return {};
  std::vector<Cell> cells =
      is_malformed ? std::vector(places.size(), Cell::of("")) : record::unpack_all(failure.cells());
  for (size_t i = 0; i < cells.size(); ++i) {
    const std::string_view text = unmarked(row[places[i]].text());
    if (text == shown(cells[i])) continue;
    if (cells[i].kind == CellKind::kRows)
      return Error::fatal("child rows cannot be corrected here");
    cells[i] = Cell::of(text);
  }
  failure.set_cells(record::pack_all(cells));
  failure.clear_text();
  return {};
}

}  // namespace

std::string cell_json(Cell cell) {
  if (cell.kind != CellKind::kRows) return cell.has_value() ? json_string(cell.text()) : "null";
  const record::NestedRows rows(cell);
  std::string json;
  for (size_t row = 0; row < rows.size(); ++row) {
    for (size_t i = 0; i < rows.names().size(); ++i)
      json += (i > 0     ? ","
               : row > 0 ? "},{"
                         : "{") +
              json_string(rows.names()[i].text()) + ":" + cell_json(rows[row][i]);
  }
  return "[" + json + (json.empty() ? "]" : "}]");
}

Result<void> export_failures(const Runs& runs, const std::string& run,
                             const std::function<Result<void>(const std::string&)>& write) {
  const Layout layout(TRY(runs.plan(run)));
  std::vector<std::string> texts = layout.names;
  texts.insert(texts.end(), {kRun, kRow, kReason});
  const char* mark = "\uFEFF";
  // In quotes, a semicolon or a tab cannot start a cell in a spreadsheet that splits on those.
  const auto write_row = [&] {
    std::ranges::transform(texts, texts.begin(), marked);
    return write(std::exchange(mark, "") +
                 formats::make_csv_encoder(texts, {.quote_all = true, .crlf = true})->frame().head);
  };

  std::pair<std::string, int64_t> latest;
  TRY(runs.failures().each(run, [&](const v1::Failure& failure) -> Result<bool> {
    const std::pair record(failure.run(), failure.row());
    if (std::exchange(latest, record) != record) {
      TRY(write_row());
      texts.assign(layout.names.size(), "");
      for (size_t i = 0; const Cell cell : record::unpack_all(failure.cells()))
        texts[layout.places[failure.input()][i++]] = shown(cell);
      texts.insert(texts.end(), {failure.run(), std::to_string(failure.row()),
                                 failure.text().empty() ? "" : "the row was: " + failure.text()});
    }
    texts.back() +=
        fmt::format("{}{}{}: {}", texts.back().empty() ? "" : "\n", failure.section(),
                    failure.field().empty() ? "" : "." + failure.field(), failure.reason());
    return true;
  }));
  return write_row();
}

std::optional<std::string> exported_from(const std::string& path) {
  std::optional<std::string> run;
  (void)connectors::file::read_columns({}, settings_for(path), {kRun, kRow, kReason}, INT64_MAX,
                                       [&](std::span<const Cell> row) {
                                         run = whole_id(std::string(row[0].text()));
                                         return Error::fatal("the first row is enough");
                                       });
  return run;
}

Result<void> import_corrections(const Runs& runs, const std::string& run, const std::string& path,
                                const std::string& rerun, blobs::Blobs* blobs) {
  const Layout layout(TRY(runs.plan(run)));
  std::vector<std::string> wanted;
  std::ranges::transform(layout.names, std::back_inserter(wanted), marked);
  wanted.insert(wanted.end(), {kRun, kRow});
  v1::Plan context;
  context.set_payload(path);
  return connectors::file::read_columns(
      context, settings_for(blobs != nullptr ? "the corrections" : path), wanted, INT64_MAX,
      [&](std::span<const Cell> row) -> Result<void> {
        const std::string part(row[row.size() - 2].text());
        const auto number = parse_integer<int64_t>(row.back().text());
        const auto change = [&](v1::Failure& failure) {
          failure.set_corrected_for(rerun);
          return correct(failure, layout.places[failure.input()], row);
        };
        if (whole_id(part) == whole_id(run) && number &&
            TRY(runs.failures().amend(part, *number, change)))
          return {};
        return Error::fatal("run {} has no open failure in row {}", cite(part),
                            cite(row.back().text()))
            .hint("a rerun closes its failures; export those of the new run");
      },
      blobs);
}

}  // namespace penstock::runtime
