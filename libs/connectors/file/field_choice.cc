#include "connectors/file/field_choice.h"

#include "base/names.h"
#include "base/text.h"
#include "script/row.h"

namespace penstock::connectors::file {
namespace {

using formats::Field;

std::vector<std::string> names_of(const std::vector<Field>& fields) {
  std::vector<std::string> names;
  for (const Field& field : fields) names.push_back(field.name);
  return names;
}

}  // namespace

bool has_paths(const v1::SourceSettings& source) {
  return !source.entities().empty() ||
         std::ranges::any_of(source.fields(), &v1::SourceField::has_path);
}

FieldChoice::FieldChoice(const v1::SourceSettings& source, const Needs& needs, bool is_xml)
    : source_(source), is_xml_(is_xml) {
  add_entity({}, source.fields(), needs);
  for (const v1::Entity& entity : source.entities()) {
    const auto of_child = needs.of_entities.find(entity.name());
    if (of_child != needs.of_entities.end())
      add_entity({entity.name(), entity.path().empty() ? path_for(entity.name()) : entity.path()},
                 entity.fields(), of_child->second);
  }
}

void FieldChoice::add_entity(Entity entity,
                             const google::protobuf::RepeatedPtrField<v1::SourceField>& fields,
                             const Needs& needs) {
  std::vector<std::string> known{std::string(script::kParentField), source_.group().as()};
  for (const v1::SourceField& field : fields) {
    if (field.has_path())
      known.push_back(entity.declared.emplace_back(Field{field.name(), field.path()}).name);
  }
  for (int i = 0; entity.name.empty() && i < source_.entities_size(); ++i)
    known.push_back(source_.entities(i).name());
  const auto is_open = [index = NameIndex(known)](const std::string& name) {
    return index.find(name).empty();
  };
  std::ranges::copy_if(needs.required, std::back_inserter(entity.required), is_open);
  std::ranges::copy_if(needs.optional, std::back_inserter(entity.optional), is_open);
  // Scripts can read any field of a parent or a child.
  entity.takes_all =
      entity.declared.empty() && (needs.all || !source_.entities().empty() || source_.has_group());
  entities_.push_back(std::move(entity));
}

std::string FieldChoice::path_for(const std::string& name) const {
  return is_xml_ ? "~" + replace_all(name, ".", "/") : name;
}

std::vector<formats::Fields::Child> FieldChoice::children() const {
  std::vector<formats::Fields::Child> all;
  for (const Entity& entity : std::span(entities_).subspan(1))
    all.push_back({entity.name, entity.path});
  return all;
}

bool FieldChoice::needs_more_than(const formats::Fields& found) const {
  for (size_t i = 0; const Entity& entity : entities_) {
    const std::vector<Field>& seen = i++ == 0 ? found.own : found.children[i - 2].own;
    const auto is_missing = [index = NameIndex(names_of(seen))](const std::string& name) {
      return index.find(name).empty();
    };
    if (entity.takes_all || std::ranges::any_of(entity.required, is_missing) ||
        std::ranges::any_of(entity.optional, is_missing))
      return true;
  }
  return false;
}

std::vector<Field> FieldChoice::choose_for(const Entity& entity, const std::vector<Field>& found,
                                           std::vector<std::string>& absent) const {
  const NameIndex index(names_of(found));
  std::vector<bool> is_chosen;
  for (const Field& field : found) is_chosen.push_back(entity.declared.empty() && !field.is_spare);
  for (const auto* names : {&entity.required, &entity.optional}) {
    for (const std::string& name : *names) {
      for (const int place : index.find(name)) is_chosen[place] = true;
      if (index.find(name).empty() && names == &entity.required &&
          NameIndex(absent).find(name).empty())
        absent.push_back(name);
    }
  }
  std::vector<Field> chosen = entity.declared;
  for (size_t i = 0; i < found.size(); ++i) {
    if (is_chosen[i]) chosen.push_back(found[i]);
  }
  for (const std::string& name : absent) chosen.push_back({name, path_for(name)});
  // A row needs a cell, even if nothing reads it.
  if (chosen.empty()) chosen.push_back({"value", is_xml_ ? "~." : "value"});
  return chosen;
}

Result<formats::Fields> FieldChoice::choose(const formats::Fields& found, bool has_records,
                                            std::vector<std::string>& notes) const {
  const Entity& record = entities_[0];
  if (record.takes_all && record.required.empty() && found.own.empty() && found.children.empty())
    return Error::fatal("it has no record with a field, so there is nothing to copy");
  formats::Fields chosen{.children = children()};
  for (size_t i = 0; i < entities_.size(); ++i) {
    const std::vector<Field>& seen = i == 0 ? found.own : found.children[i - 1].own;
    std::vector<std::string> absent;
    (i == 0 ? chosen.own : chosen.children[i - 1].own) = choose_for(entities_[i], seen, absent);
    // A message may well leave a field out, but a document with none of them is the wrong one.
    if (i == 0 && has_records && record.declared.empty() && !absent.empty() &&
        absent.size() == record.required.size() && found.children.empty())
      return Error::fatal("no record has {}", list_names(absent))
          .hint(seen.empty() ? "does each record stand alone, as an object?"
                             : "its fields are " + list_names(names_of(seen)) +
                                   "; `rows` says where the records are");
    for (size_t j = 0; j < absent.size() && !seen.empty(); ++j) {
      const std::string suggestion = did_you_mean(absent[j], names_of(seen));
      if (!source_.has_message() || !suggestion.empty())
        notes.push_back(fmt::format("no record has {}, so it is unset{}{}", cite(absent[j]),
                                    suggestion.empty() ? "" : "; ", suggestion));
    }
  }
  return chosen;
}

}  // namespace penstock::connectors::file
