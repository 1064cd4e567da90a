#include "penstock/discover.h"

#include "base/names.h"
#include "base/text.h"
#include "connectors/sql/catalog.h"
#include "penstock/client.h"

namespace penstock::cli {
namespace {

std::string describe(const v1::Table& table) {
  std::vector<std::vector<std::string>> rows{{table.name(), "type", "in the database", ""}};
  for (const auto& column : table.columns()) {
    std::string notes = std::ranges::count(table.primary_key(), column.name()) > 0 ? "key"
                        : column.nullable() || column.has_default()                ? ""
                                                                                   : "required";
    for (const auto& reference : table.references()) {
      if (std::ranges::count(reference.columns(), column.name()) > 0)
        notes += (notes.empty() ? "refers to " : ", refers to ") + reference.table();
    }
    rows.push_back({"  " + column.name(), ascii_lower(v1::ValueType_Name(column.type())),
                    column.type_name(), notes});
  }
  return to_table(rows, 4);
}

}  // namespace

Result<v1::System> choose_system(const config::ConnectionFile& file, const std::string& name) {
  std::vector<std::string> names;
  for (const v1::System& system : file.systems) {
    if (system.name() == name || (name.empty() && file.systems.size() == 1)) return system;
    names.push_back(system.name());
  }
  if (names.empty()) return Error::invalid("the file has no document with `kind: System`");
  return Error::invalid("--system must be one of {}", list_names(names));
}

Result<Exit> discover(const Options& options) {
  namespace sql = connectors::sql;
  const auto show = [&](const v1::Table& table) {
    return print(options.json ? config::to_json(table) : describe(table) + "\n");
  };
  if (!options.server.empty()) {
    v1::DiscoverRequest request;
    request.set_name(options.file);
    request.set_table(options.table);
    TRY(TRY(open_api(options))->each(request, &v1::DiscoverReply::tables, show));
    return Exit::kDone;
  }
  const config::ConnectionFile file = TRY(config::load_systems(options.file));
  const auto session = TRY(sql::connect(TRY(choose_system(file, options.system)), file.folder));
  for (const v1::Table& table :
       options.table.empty() ? TRY(sql::describe_range(*session, "", SIZE_MAX))
                             : std::vector{TRY(sql::describe_table(*session, options.table))})
    show(table);
  return Exit::kDone;
}

}  // namespace penstock::cli
