#include <set>

#include "base/identity.h"
#include "base/names.h"
#include "base/text.h"
#include "connectors/sql/catalog.h"
#include "connectors/sql/incremental.h"
#include "connectors/sql/sql.h"

namespace penstock::connectors::sql {
namespace {

std::vector<std::string> systems_of(const v1::SourceSettings& source) {
  if (source.systems().empty()) return {source.system()};
  return {source.systems().begin(), source.systems().end()};
}

Result<v1::Child> describe_child(Session& session, const v1::Entity& entity,
                                 const v1::Table& parent) {
  v1::Child child;
  child.set_name(entity.name());
  *child.mutable_table() =
      TRY(describe_table(session, entity.table().empty() ? entity.name() : entity.table()));
  v1::Table::Reference& reference = *child.mutable_reference();
  for (const std::string& name : entity.foreign_key())
    reference.add_columns(child.table().columns(TRY(find_column(child.table(), name))).name());
  if (entity.foreign_key().empty()) {
    const auto leads_there = [&](const v1::Table::Reference& each) {
      return equals_ignoring_case(each.table(), parent.name());
    };
    if (std::ranges::count_if(child.table().references(), leads_there) != 1)
      return Error::fatal("it has no one foreign key to {}", cite(parent.name()))
          .hint("name its columns in `foreign_key`");
    reference = *std::ranges::find_if(child.table().references(), leads_there);
  }
  if (reference.table_columns().empty()) *reference.mutable_table_columns() = parent.primary_key();
  if (reference.columns_size() != reference.table_columns_size())
    return Error::fatal("`foreign_key` needs one column for each in the primary key of {}",
                        cite(parent.name()));
  for (std::string& name : *reference.mutable_table_columns())
    name = parent.columns(TRY(find_column(parent, name))).name();
  return child;
}

// All of them if the mapping wants one that is not there, so that its error can suggest another.
Result<void> choose_columns(const v1::SourceSettings& source, const Needs& needs,
                            v1::Input& input) {
  const v1::Table& table = input.table();
  const NameIndex index(column_names(table));
  std::set<int> chosen;
  bool all = needs.all || !input.children().empty() ||
             (source.sql().has_query() && !source.has_incremental());
  for (const auto* names : {&needs.required, &needs.optional}) {
    for (const std::string& name : *names) {
      chosen.insert(index.find(name).begin(), index.find(name).end());
      all = all || (names == &needs.required && index.find(name).empty());
    }
  }
  for (const std::string& name : table.primary_key()) chosen.insert(TRY(find_column(table, name)));
  if (source.has_incremental())
    chosen.insert(TRY(find_column(table, source.incremental().field())));
  // With no key, only the whole row tells apart those that share a cursor value.
  all = all || (source.has_incremental() && table.primary_key().empty());
  for (int i = 0; i < table.columns_size(); ++i) {
    if (all || chosen.contains(i) || (chosen.empty() && i == 0))
      input.add_columns(table.columns(i).name());
  }
  for (const v1::Child& child : input.children()) input.add_columns(child.name());
  return {};
}

// It names everything that decides which rows have been delivered where.
Result<void> find_cursor(const v1::Plan& plan, const Preparation& preparation, v1::Input& input) {
  const v1::Connection& connection = plan.connection();
  std::string key =
      fmt::format("{}\n{}\n{}\n{}", input.fingerprint(), input.table().sql_name(),
                  loose_name(connection.source().incremental().field()), plan.target_identity());
  std::set<std::string> objects;
  for (const v1::Section& section : connection.sections())
    objects.insert(section.object().empty() ? section.name() : section.object());
  for (const std::string& object :
       connection.target().has_file() ? std::set<std::string>() : objects)
    key += "\n" + object;
  v1::Cursor& cursor = *input.mutable_cursor();
  cursor.set_key(fingerprint(key));
  cursor.set_connection(connection.name());
  cursor.set_source(
      fmt::format("{}, by {}", input.name(), connection.source().incremental().field()));
  return preparation.find_cursor ? preparation.find_cursor(cursor) : Result<void>();
}

Result<void> describe(const v1::Plan& plan, const Preparation& preparation, v1::Input& input) {
  const v1::SourceSettings& source = plan.connection().source();
  const auto session = TRY(connect(plan, input.system()));
  const auto look = [&]() -> Result<void> {
    input.set_fingerprint(session->identity());
    *input.mutable_table() =
        TRY(source.sql().has_table() ? describe_table(*session, source.sql().table())
                                     : describe_query(*session, source.sql().query()));
    for (const v1::Entity& entity : source.entities()) {
      if (!entity.has_include() || entity.include())
        *input.add_children() = TRY_WITHIN(describe_child(*session, entity, input.table()),
                                           "entity {}", cite(entity.name()));
    }
    TRY(choose_columns(source, preparation.needs, input));
    return source.has_incremental() ? find_cursor(plan, preparation, input) : Result<void>();
  };
  TRY_WITHIN(look(), "system {}", cite(input.system()));
  return {};
}

class Connector final : public SourceConnector {
 public:
  Result<void> check(const config::ConnectionFile& file) const override {
    const v1::SourceSettings& source = file.connection.source();
    const config::Place place = file.place / "source";
    for (std::set<std::string> seen; const std::string& name : systems_of(source)) {
      TRY(check_system_name(file, name, place / (source.systems().empty() ? "system" : "systems")));
      if (!seen.insert(name).second)
        return (place / "systems").error("{} is listed twice", cite(name));
    }
    if (trim(source.sql().table()).empty() && trim(source.sql().query()).empty())
      return place.error("a database source needs `sql`, with a `table` or a `query`");
    if (source.has_group() || std::ranges::any_of(source.fields(), &v1::SourceField::has_path))
      return place.error("`group` and a field's `path` are for a file or a message");
    if (source.has_incremental() && source.incremental().field().empty())
      return (place / "incremental").error("`incremental` needs a `field`");
    if (!source.incremental().look_back().empty())
      TRY((place / "incremental" / "look_back")
              .check(read_look_back(source.incremental().look_back())));
    if (!source.entities().empty() && source.sql().has_query())
      return (place / "entities").error("child entities need a `table`, not a `query`");
    if (source.limit() > 0 && file.connection.parallel() > 1)
      return (place / "limit").error("`limit` cannot go with `parallel`");
    return {};
  }

  Result<void> prepare(v1::Plan& plan, const Preparation& preparation) const override {
    const v1::SourceSettings& source = plan.connection().source();
    for (const std::string& system : systems_of(source)) {
      v1::Input input;
      input.set_system(system);
      input.set_name(fmt::format("{}: {}", system,
                                 source.sql().has_table() ? source.sql().table() : "the query"));
      if (const Result<void> outcome = describe(plan, preparation, input); !outcome) {
        if (source.systems_size() <= 1 || plan.connection().on_error() == v1::Connection::ABORT)
          return outcome;
        input.set_error(outcome.error().describe());
      }
      *plan.add_inputs() = std::move(input);
    }
    if (std::ranges::any_of(plan.inputs(),
                            [](const v1::Input& input) { return input.error().empty(); }))
      return {};
    return Error::fatal("every system failed; the first: {}", plan.inputs(0).error());
  }

  Result<std::vector<int64_t>> find_cuts(const v1::Plan& plan, int parts) const override {
    const v1::Table& table = plan.inputs(0).table();
    std::vector<int64_t> cuts;
    if (table.primary_key().empty() || plan.connection().source().has_incremental()) return cuts;
    const v1::Table::Column& key = table.columns(TRY(find_column(table, table.primary_key(0))));
    if (key.type() != v1::INTEGER || key.nullable()) return cuts;
    const auto session = TRY(connect(plan, plan.inputs(0).system()));
    const auto ends = TRY(session->texts(
        session->sql(fmt::format("SELECT min({0}), max({0}) FROM {1}",
                                 session->dialect().quote(key.name()), table.sql_name()))))[0];
    const auto low = parse_integer<int64_t>(ends[0]);
    const auto high = parse_integer<int64_t>(ends[1]);
    for (int part = 1; low && high && part < parts; ++part) {
      const auto cut = static_cast<int64_t>(*low + (__int128{*high} - *low + 1) * part / parts);
      if (cut > (cuts.empty() ? *low : cuts.back())) cuts.push_back(cut);
    }
    return cuts;
  }

  Result<std::unique_ptr<Source>> open(const v1::Plan& plan, const v1::Position& from,
                                       blobs::Blobs& /*blobs*/) const override {
    return open_table_reader(plan, from);
  }
};

}  // namespace

const SourceConnector& source_connector() {
  static const Connector connector;
  return connector;
}

}  // namespace penstock::connectors::sql
