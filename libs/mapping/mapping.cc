#include "mapping/mapping.h"

#include <set>

#include "base/names.h"
#include "config/secrets.h"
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
    const std::string encoding = ascii_lower(connection.target().file().encoding());
    if (!encoding.empty() && !encoding.starts_with("utf"))
      mapping_.last_step = make_encoding_check(encoding);
    mapping_.on_error = static_cast<OnError>(connection.on_error());

    std::set<std::string> names;
    for (const v1::Section& section : connection.sections()) {
      const Place here = (place / "sections")[mapping_.sections.size()];
      if (section.name().empty()) return here.error("a section needs a `name`");
      if (!names.insert(section.name()).second)
        return here.error("two sections are named {}", cite(section.name()));
      mapping_.sections.push_back(TRY(read_section(section, here)));
    }
    if (mapping_.sections.empty()) mapping_.sections.push_back({.name = "rows"});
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
    std::set<std::string> names;
    for (const v1::SourceField& field : source.fields()) {
      const Place here = (place / "fields")[mapping_.declared.size()];
      if (field.name().empty()) return here.error("a field needs a `name`");
      const auto [known, added] =
          environment_.field_kinds.emplace(loose_name(field.name()), kind_of(field.type()));
      if (!names.insert(field.name()).second || known->second != kind_of(field.type()))
        return here.error("{} is declared twice", cite(field.name()));
      const std::vector<std::string> patterns(field.pattern().begin(), field.pattern().end());
      vet_patterns(here, patterns);
      const StepPointer conversion =
          TRY(here.check(make_conversion(field.type(), patterns, conventions_)));
      mapping_.declared.push_back({field.name(), field.type() == v1::TEXT ? nullptr : conversion,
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
    Mapping::Section section{.name = settings.name(), .place = place};
    if (settings.has_when())
      section.when = TRY(read_script(settings.when(), std::nullopt, place / "when"));
    std::set<std::string> names;
    for (const v1::FieldMapping& field : settings.fields()) {
      const Place here = (place / "fields")[section.fields.size()];
      if (field.to().empty()) return here.error("a field needs a `to`");
      if (!names.insert(field.to()).second)
        return here.error("two fields go to {}", cite(field.to()));
      section.fields.push_back(TRY(read_field(field, here)));
    }
    return section;
  }

  Result<Mapping::Field> read_field(const v1::FieldMapping& settings, const Place& place) {
    Mapping::Field field{.to = settings.to(), .place = place};
    if (settings.has_value()
            ? settings.has_script() || (settings.has_from() && !settings.has_when())
            : !settings.has_from() && !settings.has_script()) {
      return place.error("{} needs either a `value`, or a `from`, a `script` or both",
                         cite(settings.to()));
    }
    if (settings.has_from()) field.from = settings.from();
    if (settings.value().has_string_value()) field.constant = settings.value().string_value();
    field.is_constant = settings.has_value();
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
  script::Environment environment_;
};

}  // namespace

Result<Mapping> Mapping::compile(const v1::Connection& connection, const Place& place,
                                 const std::string& folder) {
  return MappingCompiler().compile(connection, place, folder);
}

std::vector<std::string> Mapping::wanted_names() const {
  std::set<std::string> names;
  const auto add_from = [&](const std::optional<script::Script>& script) {
    if (!script) return;
    for (const auto& field : script->findings().fields) {
      if (field.required) names.insert(field.name);
    }
  };
  for (const Declared& field : declared) names.insert(field.name);
  for (const Section& section : sections) {
    add_from(section.when);
    for (const Field& field : section.fields) {
      if (field.from) names.insert(*field.from);
      add_from(field.when);
      add_from(field.script);
    }
  }
  return {names.begin(), names.end()};
}

}  // namespace penstock::mapping
