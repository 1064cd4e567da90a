#include "mapping/binding.h"

#include <numeric>
#include <set>

#include "base/names.h"

namespace penstock::mapping {
namespace {

class Binder {
 public:
  Binder(const Mapping& mapping, const std::vector<std::string>& names)
      : binding_{.mapping = &mapping, .schema = record::Schema(names)} {}

  Result<Binding> bind(const std::vector<std::string>& first_names) {
    for (const Mapping::Declared& field : binding_.mapping->declared) {
      if (!field.included) excluded_.insert(loose_name(field.name));
    }
    for (const Mapping::Section& plan : binding_.mapping->sections) {
      Binding::Section section;
      section.when = TRY((plan.place / "when").check(bind_script(plan.when, section.when_inputs)));
      for (const Mapping::Field& field : plan.fields)
        section.fields.push_back(TRY(field.place.check(bind_field(field))));
      if (plan.fields.empty()) section.fields = TRY(copy_all(first_names));
      wanted_.insert(section.when_inputs.begin(), section.when_inputs.end());
      for (const Binding::Field& field : section.fields)
        wanted_.insert(field.inputs.begin(), field.inputs.end());
      binding_.sections.push_back(std::move(section));
    }
    binding_.wanted.assign(wanted_.begin(), wanted_.end());
    for (const Mapping::Declared& field : binding_.mapping->declared) {
      const int column = TRY(field.place.check(find(field.name, field.included)));
      if (field.conversion && wanted_.contains(column))
        binding_.conversions.emplace_back(column, field.conversion.get());
    }
    return std::move(binding_);
  }

 private:
  const std::vector<std::string>& names() const { return binding_.schema.names(); }

  Result<int> find(const std::string& name, bool required) const {
    const std::vector<int>& columns = binding_.schema.find(name);
    if (columns.size() > 1) {
      return Error::fatal("{} could mean column {} ({}) or column {} ({})", cite(name),
                          columns[0] + 1, cite(names()[columns[0]]), columns[1] + 1,
                          cite(names()[columns[1]]))
          .hint("give each column a name of its own");
    }
    if (!columns.empty() || !required) return columns.empty() ? -1 : columns[0];
    const std::string suggestion = did_you_mean(name, names());
    return Error::fatal("there is no column {}", cite(name))
        .hint(suggestion.empty() ? "the columns are " + list_names(names()) : suggestion);
  }

  Result<Binding::BoundScript> bind_script(const std::optional<script::Script>& script,
                                           std::vector<int>& inputs) {
    if (!script) return Binding::BoundScript();
    Binding::BoundScript bound{.script = &*script};
    for (const auto& field : script->findings().fields) {
      const int column = bound.columns.emplace_back(TRY(find(field.name, field.required)));
      if (column >= 0) inputs.push_back(column);
      if (column < 0)
        binding_.warnings.push_back(
            fmt::format("there is no column {}, so a script sees it as null", cite(field.name)));
    }
    if (script->findings().uses_all_fields) {
      inputs.resize(names().size());
      std::iota(inputs.begin(), inputs.end(), 0);
    }
    return bound;
  }

  Result<Binding::Field> bind_field(const Mapping::Field& plan) {
    Binding::Field field{.plan = &plan, .to = plan.to};
    if (plan.from) field.inputs = {field.column = TRY(find(*plan.from, true))};
    field.when = TRY(bind_script(plan.when, field.inputs));
    field.script = TRY(bind_script(plan.script, field.inputs));
    return field;
  }

  Result<std::vector<Binding::Field>> copy_all(const std::vector<std::string>& first_names) const {
    std::vector<Binding::Field> fields;
    std::vector<bool> taken(names().size());
    const bool same_header = first_names == names();
    for (size_t i = 0; i < first_names.size(); ++i) {
      if (excluded_.contains(loose_name(first_names[i]))) continue;
      const int column = same_header ? static_cast<int>(i) : TRY(find(first_names[i], true));
      taken[column] = true;
      fields.push_back({.to = first_names[i], .column = column, .inputs = {column}});
    }
    for (size_t column = 0; column < taken.size(); ++column) {
      if (taken[column] || excluded_.contains(loose_name(names()[column]))) continue;
      return Error::fatal("it has a column {} that the first input lacks", cite(names()[column]))
          .hint("list the fields to write in a section");
    }
    if (fields.empty()) return Error::fatal("every field is excluded");
    return fields;
  }

  Binding binding_;
  std::set<int> wanted_;
  std::set<std::string> excluded_;
};

}  // namespace

Result<Binding> Binding::bind(const Mapping& mapping, const std::vector<std::string>& names,
                              const std::vector<std::string>& first_names) {
  return Binder(mapping, names).bind(first_names);
}

}  // namespace penstock::mapping
