#include "base/names.h"
#include "config/secrets.h"
#include "connectors/drivers.h"
#include "connectors/file/cutter.h"
#include "connectors/file/file.h"
#include "connectors/lookup.h"
#include "connectors/sql/sql.h"
#include "formats/csv/decoder.h"
#include "formats/json/json.h"
#include "formats/packed.h"

namespace penstock::connectors {

const SourceConnector& source_of(const v1::Connection& connection) {
  return reads_document(connection.source()) ? file::source_connector() : sql::source_connector();
}
const TargetConnector& target_of(const v1::Connection& connection) {
  return connection.target().has_file() ? file::target_connector() : sql::target_connector();
}

Result<std::unique_ptr<sql::Session>> sql::connect(const v1::System& system,
                                                   const std::string& folder, bool may_create) {
  const auto open = [&]() -> Result<std::unique_ptr<Session>> {
    if (system.has_sqlite())
      return connect_sqlite(resolve_path(folder, system.sqlite().path()), may_create);
    if (system.has_postgres())
      return connect_postgres(TRY(config::reveal(system.postgres().url(), folder)));
    if (system.has_mysql()) return connect_mysql(TRY(config::reveal(system.mysql().url(), folder)));
    return connect_odbc(TRY(config::reveal(system.odbc().url(), folder)));
  };
  return TRY_WITHIN(open(), "system {}", cite(system.name()));
}

const v1::System& sql::system_named(const v1::Plan& plan, const std::string& name) {
  return *std::ranges::find(plan.systems(), name, &v1::System::name);
}

Result<std::unique_ptr<sql::Session>> sql::connect(const v1::Plan& plan, const std::string& system,
                                                   bool may_create) {
  return connect(system_named(plan, system), plan.folder(), may_create);
}

Result<void> check_system_name(const config::ConnectionFile& file, const std::string& name,
                               const config::Place& place) {
  std::vector<std::string> names;
  for (const v1::System& system : file.systems) names.push_back(system.name());
  if (std::ranges::count(names, name) > 0) return {};
  const std::string suggestion = did_you_mean(name, names);
  return place.error("there is no system {}", cite(name))
      .hint(suggestion.empty() ? "define it in a document with `kind: System`" : suggestion);
}

Result<void> check_ends(const config::ConnectionFile& file) {
  const v1::SourceSettings& source = file.connection.source();
  if ((source.has_file() ? 1 : 0) + (source.has_message() ? 1 : 0) +
          (source.system().empty() ? 0 : 1) + (source.systems().empty() ? 0 : 1) !=
      1) {
    return (file.place / "source")
        .error("the connection needs a source: one of `file`, `message`, `system` and `systems`")
        .hint("such as `source: {file: {path: in.csv}}`");
  }
  if (file.connection.target().has_file() != file.connection.target().system().empty()) {
    return (file.place / "target")
        .error("the connection needs a target: either `file` or `system`")
        .hint("such as `target: {file: {path: out.csv}}`");
  }
  TRY(source_of(file.connection).check(file));
  TRY(target_of(file.connection).check(file));
  return check_lookups(file);
}

std::unique_ptr<formats::Decoder> make_decoder(const v1::Input& input) {
  if (input.grouped() || (!input.has_csv() && !input.has_json()))
    return formats::make_packed_decoder(input.columns_size());
  if (input.has_json())
    return formats::json::make_decoder(file::fields_of(input),
                                       formats::json::record_end(file::json_layout_of(input).kind));
  return formats::csv::make_decoder(file::dialect_of(input), input.columns_size(),
                                    input.csv().most_cells(), input.csv().has_bare_numbers());
}

}  // namespace penstock::connectors
