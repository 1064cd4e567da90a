#include "base/names.h"
#include "base/text.h"
#include "connectors/file/file.h"

namespace penstock::connectors::file {
namespace {

Result<std::vector<int>> find_columns(const v1::Input& input,
                                      const std::vector<std::string>& wanted) {
  const std::vector<std::string> names(input.columns().begin(), input.columns().end());
  const NameIndex index(names);
  std::vector<int> columns;
  for (const std::string& name : wanted) {
    // A name that is wanted twice takes the columns of that name in turn.
    const std::vector<int>& found = index.find(name);
    const auto next = std::ranges::find_if(
        found, [&](int column) { return std::ranges::count(columns, column) == 0; });
    if (found.empty() || std::ssize(found) > std::ranges::count(wanted, name))
      return Error::fatal("it needs one column {}", cite(name))
          .hint("its columns are " + list_names(names));
    columns.push_back(next != found.end() ? *next : found[0]);
  }
  return columns;
}

Result<void> visit_rows(const v1::Input& input, const v1::Chunk& chunk,
                        const std::vector<std::string>& wanted, const VisitRow& visit) {
  const std::vector<int> columns = TRY(find_columns(input, wanted));
  const auto decoder = make_decoder(input);
  decoder->start(chunk.data(), chunk.start().line());
  std::vector<record::Cell> row(columns.size());
  for (formats::Slice slice; TRY(decoder->next(columns, slice));) {
    if (!slice.malformed.empty())
      return Error::fatal("line {}: {}", decoder->line_of(slice.malformed[0].position),
                          slice.malformed[0].reason);
    for (uint32_t position = 0; position < slice.table.rows(); ++position) {
      for (size_t i = 0; i < columns.size(); ++i) row[i] = slice.table.column(columns[i])[position];
      TRY_WITHIN(visit(row), "line {}", decoder->line_of(position));
    }
  }
  return {};
}

}  // namespace

Result<void> read_columns(const v1::Plan& context, const v1::FileSettings& settings,
                          const std::vector<std::string>& wanted, int64_t most_bytes,
                          const VisitRow& visit, blobs::Blobs* blobs) {
  v1::Plan plan;
  if (blobs != nullptr) plan.set_payload(context.payload());
  plan.set_folder(context.folder());
  plan.set_time(context.time());
  plan.mutable_connection()->set_zone(context.connection().zone());
  *plan.mutable_connection()->mutable_source()->mutable_file() = settings;
  std::vector<std::string> notes;
  TRY(source_connector().prepare(plan, {.blobs = blobs, .needs = {wanted}, .notes = notes}));
  const auto no_blobs = blobs::make_folder_blobs("");
  const auto source = open_inputs(plan, {}, blobs != nullptr ? *blobs : *no_blobs);
  for (v1::Chunk chunk; !chunk.last();) {
    chunk.Clear();
    TRY(source->read(1 << 20, chunk));
    const v1::Input& input = plan.inputs(chunk.start().input());
    if ((most_bytes -= std::ssize(chunk.data())) < 0)
      return Error::fatal("{} is too large to be held in memory", input.name());
    TRY_WITHIN(visit_rows(input, chunk, wanted, visit), "{}", input.name());
  }
  return {};
}

}  // namespace penstock::connectors::file
