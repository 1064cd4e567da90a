#include "connectors/sql/table_setup.h"

#include "base/names.h"
#include "base/text.h"
#include "connectors/lookup.h"
#include "connectors/sql/catalog.h"
#include "connectors/sql/checkpoints.h"
#include "connectors/sql/table_writer.h"

namespace penstock::connectors::sql {
namespace {

v1::ValueType type_in_source(const v1::Plan& plan, const std::string& entity,
                             const std::string& name) {
  const auto is_it = [&](const auto& field) {
    return loose_name(field.name()) == loose_name(name);
  };
  const v1::SourceSettings& source = plan.connection().source();
  const auto& declared =
      entity.empty() || source.has_group()
          ? source.fields()
          : std::ranges::find(source.entities(), entity, &v1::Entity::name)->fields();
  if (const auto found = std::ranges::find_if(declared, is_it); found != declared.end())
    return found->type();
  for (const v1::Input& input : plan.inputs()) {
    const auto child = std::ranges::find(input.children(), entity, &v1::Child::name);
    const auto& columns =
        (child != input.children().end() ? child->table() : input.table()).columns();
    if (const auto found = std::ranges::find_if(columns, is_it); found != columns.end())
      return found->type();
  }
  return v1::TEXT;
}

v1::ValueType type_of_output(const v1::Plan& plan, int section, int column,
                             const delivery::Shape& shape) {
  const v1::Section& settings = plan.connection().sections(section);
  if (settings.fields().empty())
    return type_in_source(plan, settings.entity(), plan.outputs(section).columns(column));
  const v1::FieldMapping& field = settings.fields(column);
  if (const auto link = std::ranges::find(shape.links, column, &delivery::Shape::Link::column);
      link != shape.links.end()) {
    const v1::Table& table = plan.outputs(link->section).table();
    const auto found =
        find_column(table, field.result().substr(plan.outputs(link->section).section().size() + 1));
    return found ? table.columns(*found).type() : v1::TEXT;
  }
  if (field.has_lookup()) return v1::TEXT;
  if (field.has_type()) return field.type();
  if (field.has_date()) return field.date().to() == "yyyy-MM-dd" ? v1::DATE : v1::TEXT;
  return field.has_script() || field.has_picklist() || field.has_value()
             ? v1::TEXT
             : type_in_source(plan, settings.entity(), field.from());
}

// Every section that writes the table adds its columns.
Result<void> create_for(Session& session, const v1::Plan& plan, int first,
                        const std::vector<delivery::Shape>& shapes) {
  std::vector<NewColumn> columns;
  const auto lacks = [&](const std::string& name) {
    return std::ranges::none_of(columns, [&](const NewColumn& column) {
      return loose_name(column.name) == loose_name(name);
    });
  };
  for (int section = first; section < plan.outputs_size(); ++section) {
    for (int i = 0;
         shapes[section].object == shapes[first].object && i < plan.outputs(section).columns_size();
         ++i) {
      const std::string& name = plan.outputs(section).columns(i);
      if (lacks(name))
        columns.push_back({name, type_of_output(plan, section, i, shapes[section]),
                           section == first && std::ranges::count(shapes[first].key, i) > 0});
    }
  }
  for (const std::string& name : shapes[first].results) {
    if (lacks(name)) columns.insert(columns.begin(), {name, v1::INTEGER, false, true});
  }
  return create_table(session, shapes[first].object, columns);
}

Result<void> check_transactions(Session& session, const v1::Table& table) {
  if (session.dialect().family != Family::kMysql) return {};
  const auto engines = TRY(session.texts(
      session.sql("SELECT engine FROM information_schema.tables JOIN information_schema.engines "
                  "USING (engine) "
                  "WHERE transactions <> 'YES' AND table_name = ")
      << Cell::of(table.name()) << " AND concat('`', table_schema, '`.`', table_name, '`') = "
      << Cell::of(table.sql_name())));
  if (engines.empty()) return {};
  return Error::fatal("the table {} uses {}, which cannot undo a refused batch", cite(table.name()),
                      engines[0][0])
      .hint("convert it to InnoDB");
}

Result<void> match_columns(const v1::Section& settings, const delivery::Shape& shape,
                           v1::Output& output, std::vector<std::string>& notes) {
  const v1::Table& table = output.table();
  for (const std::string& name : output.columns()) {
    const int column = TRY(find_column(table, name));
    if (std::ranges::count(output.table_columns(), column) > 0)
      return Error::fatal("two fields go to the column {}", cite(table.columns(column).name()));
    output.add_table_columns(column);
  }
  for (const std::string& name : shape.results) TRY(find_column(table, name));
  for (const auto& [name, value] : settings.missing().set()) TRY(find_column(table, name));
  for (int i = 0; i < table.columns_size() &&
                  (shape.action == v1::Section::INSERT || shape.action == v1::Section::UPSERT);
       ++i) {
    if (table.columns(i).nullable() || table.columns(i).has_default() ||
        std::ranges::count(output.table_columns(), i) > 0)
      continue;
    // A trigger may fill it, so only a refusal proves the fault.
    output.add_unfilled(table.columns(i).name());
  }
  std::vector<std::string> key;
  for (const int column : shape.key)
    key.push_back(table.columns(output.table_columns(column)).name());
  if (shape.is_keyed() && !TableWriter::has_index_for(table, key))
    notes.push_back(fmt::format("the table {} has no index on {}, so large loads will be slow",
                                cite(table.name()), list_names(key)));
  return {};
}

Result<void> set_up_table(Session& session, v1::Plan& plan, int section,
                          const std::vector<delivery::Shape>& shapes,
                          const Preparation& preparation) {
  const std::string& name = shapes[section].object;
  if (plan.connection().target().create_tables() && !TRY(find_table(session, name))) {
    if (preparation.blobs == nullptr) return {};
    TRY(create_for(session, plan, section, shapes));
  }
  *plan.mutable_outputs(section)->mutable_table() = TRY(describe_table(session, name));
  TRY(check_transactions(session, plan.outputs(section).table()));
  return match_columns(plan.connection().sections(section), shapes[section],
                       *plan.mutable_outputs(section), preparation.notes);
}

}  // namespace

Result<void> set_up_tables(v1::Plan& plan, const Preparation& preparation) {
  const v1::TargetSettings& target = plan.connection().target();
  const std::vector<delivery::Shape> shapes = TRY(delivery::Shape::of(plan));
  const auto session =
      TRY(connect(plan, target.system(), target.create_tables() && preparation.blobs != nullptr));
  for (int section = 0; section < plan.outputs_size(); ++section) {
    TRY_WITHIN(set_up_table(*session, plan, section, shapes, preparation), "section {}",
               cite(shapes[section].name));
  }
  for (int section = 0; section < plan.outputs_size(); ++section) {
    const auto writes_its_table = [&](const v1::Output& other) {
      return other.has_table() &&
             other.table().sql_name() == plan.outputs(section).table().sql_name();
    };
    if (shapes[section].mirrors && std::ranges::count_if(plan.outputs(), writes_its_table) > 1)
      return Error::fatal(
          "section {} mirrors deletions, so it would remove the rows that another section writes "
          "to its table",
          cite(shapes[section].name));
  }
  if (preparation.blobs == nullptr) return {};
  for (const v1::Section& section : plan.connection().sections()) {
    for (const v1::FieldMapping& field : section.fields()) {
      if (asks_target(plan.connection(), field.lookup()))
        TRY(make_lookup(*session, field.lookup(), false));
    }
  }
  return !target.has_checkpoint_table() || target.checkpoint_table()
             ? Checkpoints::create_table(*session)
             : Result<void>();
}

}  // namespace penstock::connectors::sql
