#include "base/names.h"
#include "base/text.h"
#include "connectors/sql/sql.h"

namespace penstock::connectors::sql {
namespace {

using config::Place;
using v1::Section;

Result<void> check_names(const Section& section,
                         const google::protobuf::RepeatedPtrField<std::string>& names,
                         const Place& place) {
  std::vector<std::string> fields;
  for (const v1::FieldMapping& field : section.fields()) fields.push_back(field.to());
  for (const std::string& name : names) {
    if (!fields.empty() && NameIndex(fields).find(name).size() != 1)
      return place.error("{} is not one of the section's fields", cite(name))
          .hint(did_you_mean(name, fields));
    if (std::ranges::count(names, name) > 1) return place.error("{} is listed twice", cite(name));
  }
  return {};
}

Result<void> check_result(const v1::Connection& connection, int section, const std::string& result,
                          const Place& place) {
  const auto end = connection.sections().begin() + section;
  const auto owner = std::find_if(connection.sections().begin(), end, [&](const Section& earlier) {
    return result.starts_with(earlier.name() + ".");
  });
  if (owner == end)
    return place.error("{} does not start with the name of an earlier section", cite(result))
        .hint("write SECTION.COLUMN, such as account.id");
  if (!owner->entity().empty() || owner->action() == Section::DELETE)
    return place.error("a section that deletes, or maps children, gives no result");
  return {};
}

Result<void> check_section(const v1::Connection& connection, int index, const Place& place) {
  const Section& section = connection.sections(index);
  TRY(check_names(section, section.key(), place / "key"));
  TRY(check_names(section, section.replace_within(), place / "replace_within"));
  if (section.key().empty() && section.action() > Section::INSERT)
    return (place / "action").error("this action needs a `key`");
  if (!section.blank_key().empty() && section.blank_key() != "insert" &&
      section.blank_key() != "reject")
    return (place / "blank_key").error("blank_key must be 'insert' or 'reject'");
  if (section.blank_key() == "insert" &&
      (section.action() == Section::UPDATE || section.action() == Section::DELETE))
    return (place / "blank_key").error("only an upsert or an insert can insert a blank key");
  if (section.has_missing() || !section.replace_within().empty()) {
    const Place mirror = place / (section.has_missing() ? "missing" : "replace_within");
    if (section.key().empty() || section.action() == Section::DELETE)
      return mirror.error("mirroring deletions needs a `key`, and a section that does not delete");
    const bool is_partial =
        connection.source().has_incremental() || connection.source().limit() > 0;
    // A parent and its children are read together.
    if (is_partial && (section.replace_within().empty() || section.entity().empty()))
      return mirror.error(
          "`missing` and `replace_within` need a complete read, so they cannot go with "
          "`incremental` or "
          "`limit`");
    if (connection.parallel() > 1)
      return mirror.error("mirroring deletions cannot go with `parallel`");
    if (section.blank_key() == "insert")
      return mirror.error(
          "mirroring deletions would remove the rows that `blank_key: insert` adds");
  }
  if (connection.target().has_checkpoint_table() && !connection.target().checkpoint_table() &&
      (only_inserts(section) || section.blank_key() == "insert")) {
    return place
        .error("without the checkpoint table, a crash could insert this section's rows twice")
        .hint("give it a `key`");
  }
  for (int i = 0; i < section.fields_size(); ++i) {
    if (!section.fields(i).each().empty())
      return (place / "fields")[i]
          .error("`each` needs a JSON or XML target")
          .hint("map the children in a section with `entity`");
    if (!section.fields(i).result().empty())
      TRY(check_result(connection, index, section.fields(i).result(), (place / "fields")[i]));
  }
  return {};
}

}  // namespace

Result<void> check_target(const config::ConnectionFile& file) {
  constexpr int kMostParts = 64;
  const v1::Connection& connection = file.connection;
  TRY(check_system_name(file, connection.target().system(), file.place / "target" / "system"));

  if (connection.parallel() > kMostParts)
    return (file.place / "parallel").error("a run has at most {} parts", kMostParts);
  for (int i = 0; i < connection.sections_size(); ++i)
    TRY(check_section(connection, i, (file.place / "sections")[i]));
  return {};
}

}  // namespace penstock::connectors::sql
