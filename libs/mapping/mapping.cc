#include "mapping/mapping.h"

#include <set>

#include "base/names.h"
#include "config/secrets.h"
#include "config/settings.h"
#include "mapping/steps.h"

namespace penstock::mapping {
namespace {

using config::Place;

class MappingCompiler {
 public:
  Result<Mapping> compile(const v1::Connection& connection, const Place& place,
                          const std::string& folder) {
    for (const auto& [name, secret] : connection.secrets()) {
      environment_.secrets[name] =
          TRY((place / "secrets" / name).check(config::reveal(secret, folder)));
    }
    TRY(read_source(connection.source(), place / "source"));
    mapping_.on_error = static_cast<OnError>(connection.on_error());

    std::set<std::string> names;
    for (const v1::Section& section : connection.sections()) {
      const Place here = (place / "sections")[mapping_.sections.size()];
      if (section.name().empty()) return here.error("a section needs a `name`");
      if (!names.insert(section.name()).second)
        return here.error("two sections are named {}", cite(section.name()));
      mapping_.sections.push_back(TRY(read_section(section, here)));
    }
    if (mapping_.sections.empty()) mapping_.sections.push_back({.name = kOnlySection});
    return std::move(mapping_);
  }

 private:
  void warn(const Place& place, const std::string& warning) {
    if (!warning.empty()) mapping_.warnings.push_back(place.describe() + ": " + warning);
  }
  void vet_patterns(const Place& place, const auto& patterns) {
    for (const std::string& pattern : patterns)
      warn(place, datetime::Pattern::likely_mistake(pattern, datetime::Dialect::kMapping));
  }

  Result<void> read_source(const v1::SourceSettings& source, const Place& place) {
    if (!source.locale().empty() &&
        (conventions_.locale = datetime::Locale::find(source.locale())) == nullptr) {
      return (place / "locale")
          .error("{} is not a locale such as en-GB or de-DE", cite(source.locale()));
    }
    if (source.has_two_digit_year_start())
      conventions_.century_start = std::min(source.two_digit_year_start(), 9900);
    if (source.trim()) mapping_.first_step = make_trim();
    TRY(read_declared("", source.fields(), place / "fields"));
    for (int i = 0; const v1::Entity& entity : config::entities_of(source)) {
      const Place here = source.has_group() ? place / "group" : (place / "entities")[i++];
      if (entity.name().empty() || kinds_.contains(entity.name()))
        return here.error("an entity needs a `name` of its own");
      if (entity.has_include() && !entity.include()) continue;
      kinds_[""][loose_name(entity.name())] =
          kinds_[entity.name()][std::string(script::kParentField)] = CellKind::kRows;
      TRY(read_declared(entity.name(), entity.fields(), here / "fields"));
    }
    return {};
  }

  Result<void> read_declared(const std::string& entity,
                             const google::protobuf::RepeatedPtrField<v1::SourceField>& fields,
                             const Place& place) {
    std::vector<Mapping::Declared>& declared = mapping_.declared[entity];
    std::set<std::string> names;
    for (const v1::SourceField& field : fields) {
      const Place here = place[declared.size()];
      if (field.name().empty()) return here.error("a field needs a `name`");
      const auto [known, added] =
          kinds_[entity].emplace(loose_name(field.name()), kind_of(field.type()));
      if (!names.insert(field.name()).second || known->second != kind_of(field.type()))
        return here.error("{} is declared twice", cite(field.name()));
      const std::vector<std::string> patterns(field.pattern().begin(), field.pattern().end());
      vet_patterns(here, patterns);
      const StepPointer conversion =
          TRY(here.check(make_conversion(field.type(), patterns, conventions_)));
      declared.push_back({field.name(), field.type() == v1::TEXT ? nullptr : conversion,
                          !field.has_include() || field.include(), here});
    }
    return {};
  }

  Result<script::Script> read_script(const std::string& source,
                                     const std::optional<std::string>& from, const Place& place) {
    if (trim(source).empty()) return place.error("the script is empty");
    const auto declared = environment_.field_kinds.find(loose_name(from.value_or("")));
    environment_.value_kind =
        declared == environment_.field_kinds.end() ? CellKind::kText : declared->second;
    script::Script script = TRY(place.check(script::Script::compile(source, environment_)));
    const script::Findings& findings = script.findings();
    if (!findings.problems.empty()) return place.blame(findings.problems[0]);
    if (findings.uses_value && !findings.uses_all_fields && !from) {
      return place.error("the script reads $src.val, but no `from` says which field that is")
          .hint("add `from`, or use $src.fields.get('Name')");
    }
    for (const std::string& warning : findings.warnings) warn(place, warning);
    return script;
  }

  Result<Mapping::Section> read_section(const v1::Section& settings, const Place& place) {
    if (!kinds_.contains(settings.entity()))
      return (place / "entity")
          .error("the source's `entities` does not include {}", cite(settings.entity()));
    environment_.field_kinds = kinds_[settings.entity()];
    Mapping::Section section{.name = settings.name(), .entity = settings.entity(), .place = place};
    section.within.assign(settings.replace_within().begin(), settings.replace_within().end());
    section.key.assign(settings.key().begin(), settings.key().end());
    if (settings.has_when())
      section.when = TRY(read_script(settings.when(), std::nullopt, place / "when"));
    std::set<std::string> names;
    for (const v1::FieldMapping& field : settings.fields()) {
      const Place here = (place / "fields")[section.fields.size()];
      if (field.to().empty()) return here.error("a field needs a `to`");
      if (!names.insert(field.to()).second)
        return here.error("two fields go to {}", cite(field.to()));
      const bool is_list = !field.each().empty() || !field.fields().empty();
      if (is_list && !settings.entity().empty())
        return here.error("`each` cannot be used within an entity");
      section.fields.push_back(TRY(is_list ? read_list(field, here) : read_field(field, here)));
    }
    return section;
  }

  Result<Mapping::Field> read_list(const v1::FieldMapping& settings, const Place& place) {
    const auto needs_target = [](const v1::FieldMapping& field) {
      return field.has_lookup() || !field.result().empty();
    };
    if (settings.each().empty() || settings.fields().empty() || settings.has_from() ||
        settings.has_value() || settings.has_script() || settings.has_picklist() ||
        settings.has_date() || settings.has_type() || needs_target(settings))
      return place.error(
          "a list needs `each` and `fields`, and can have nothing else but a `when`");
    if (std::ranges::any_of(settings.fields(), needs_target))
      return place.error("a list's fields cannot have a `lookup` or a `result`");
    Mapping::Field field{.to = settings.to(), .list = mapping_.lists.size(), .place = place};
    if (settings.has_when())
      field.when = TRY(read_script(settings.when(), std::nullopt, place / "when"));
    v1::Section items;
    items.set_entity(settings.each());
    *items.mutable_fields() = settings.fields();
    mapping_.lists.push_back(TRY(read_section(items, place)));
    environment_.field_kinds = kinds_[""];
    return field;
  }

  Result<Mapping::Field> read_field(const v1::FieldMapping& settings, const Place& place) {
    Mapping::Field field{.to = settings.to(), .place = place};
    const bool is_result = !settings.result().empty();
    if (is_result && (settings.has_value() || settings.has_script() || settings.has_picklist() ||
                      settings.has_date() || settings.has_type() || settings.has_lookup() ||
                      (settings.has_from() && !settings.has_when()))) {
      return place.error("a field with a `result` can have nothing else but a `when`");
    }
    const bool is_muddled = settings.has_value() ? settings.has_script() ||
                                                       (settings.has_from() && !settings.has_when())
                                                 : !settings.has_from() && !settings.has_script();
    if (!is_result && is_muddled) {
      return place.error("{} needs either a `value`, or a `from`, a `script` or both",
                         cite(settings.to()));
    }
    if (settings.has_from()) field.from = settings.from();
    if (settings.value().has_string_value()) field.constant = settings.value().string_value();
    field.is_constant = settings.has_value() || is_result;
    if (settings.has_when())
      field.when = TRY(read_script(settings.when(), field.from, place / "when"));
    if (settings.has_script())
      field.script = TRY(read_script(settings.script(), field.from, place / "script"));
    if (settings.has_picklist())
      field.steps.push_back(TRY((place / "picklist").check(make_picklist(settings.picklist()))));
    if (settings.has_date()) {
      vet_patterns(place / "date", settings.date().from());
      vet_patterns(place / "date", std::array{settings.date().to()});
      field.steps.push_back(
          TRY((place / "date").check(make_date_transform(settings.date(), conventions_))));
    }
    // Only a value straight from the source is written in its locale.
    const bool is_copy =
        !settings.has_value() && !settings.has_script() && !settings.has_picklist();
    if (settings.has_type())
      field.steps.push_back(
          TRY(make_conversion(settings.type(), {}, is_copy ? conventions_ : Conventions())));
    return field;
  }

  Mapping mapping_;
  Conventions conventions_;
  std::map<std::string, std::map<std::string, CellKind>> kinds_{
      {"", {}}};  // By entity, then field.
  script::Environment environment_;
};

void each_section(const Mapping& mapping, const std::string& entity, const auto& visit) {
  for (const auto* sections : {&mapping.sections, &mapping.lists}) {
    for (const Mapping::Section& section : *sections) {
      if (section.entity == entity) visit(section);
    }
  }
}

void each_script(const Mapping& mapping, const std::string& entity, const auto& visit) {
  each_section(mapping, entity, [&](const Mapping::Section& section) {
    if (section.when) visit(section.when->findings());
    for (const Mapping::Field& field : section.fields) {
      if (field.when) visit(field.when->findings());
      if (field.script) visit(field.script->findings());
    }
  });
}

}  // namespace

Result<Mapping> Mapping::compile(const v1::Connection& connection, const Place& place,
                                 const std::string& folder) {
  return MappingCompiler().compile(connection, place, folder);
}

std::vector<std::string> Mapping::wanted_names(bool required, const std::string& entity) const {
  std::set<std::string> names;
  each_script(*this, entity, [&](const script::Findings& findings) {
    for (const auto& field : findings.fields) {
      if (field.required == required) names.insert(field.name);
    }
  });
  for (const Declared& field : declared.at(entity)) {
    if (field.included == required) names.insert(field.name);
  }
  each_section(*this, entity, [&](const Section& section) {
    for (const Field& field : section.fields) {
      if (field.from && required) names.insert(*field.from);
    }
  });
  return {names.begin(), names.end()};
}

bool Mapping::wants_all() const {
  bool all =
      std::ranges::any_of(sections, [](const Section& section) { return section.fields.empty(); });
  each_script(*this, "",
              [&](const script::Findings& findings) { all = all || findings.uses_all_fields; });
  return all;
}

}  // namespace penstock::mapping
