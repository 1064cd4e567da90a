#include "mapping/binding.h"

#include <numeric>
#include <set>

#include "base/names.h"

namespace penstock::mapping {
namespace {

// Binds the sections of one entity.
class Binder {
 public:
  Binder(Binding& binding, const std::string& name, const Columns& columns)
      : binding_(binding),
        name_(name),
        columns_(columns),
        index_(binding.entities.size()),
        entity_(binding.entities.emplace_back()) {
    std::vector<std::string> names = columns.at(name);
    if (!name.empty()) names.emplace_back(script::kParentField);
    entity_.schema = record::Schema(std::move(names));
    for (const Mapping::Declared& field : declared()) {
      if (!field.included) excluded_.insert(loose_name(field.name));
    }
  }

  Result<void> bind(const std::vector<std::string>& first_names) {
    for (size_t i = 0; i < binding_.sections.size(); ++i) {
      const Mapping::Section& plan = binding_.mapping->sections[i];
      if (plan.entity == name_) binding_.sections[i] = TRY(bind_section(plan, first_names));
    }
    for (size_t i = 0; i < binding_.lists.size(); ++i) {
      if (binding_.mapping->lists[i].entity == name_)
        binding_.lists[i] = TRY(bind_section(binding_.mapping->lists[i], first_names));
    }
    // Parents and children can read all of each other.
    for (int column = 0; columns_.size() > 1 && column < std::ssize(columns_.at(name_)); ++column)
      wanted_.insert(column);
    if (!name_.empty()) {
      const auto& parent = columns_.at("");
      entity_.column = static_cast<int>(std::find(parent.rbegin(), parent.rend(), name_).base() -
                                        parent.begin()) -
                       1;
    }
    entity_.wanted.assign(wanted_.begin(), wanted_.end());
    for (const Mapping::Declared& field : declared()) {
      const int column = TRY(field.place.check(find(field.name, field.included)));
      if (field.conversion && wanted_.contains(column))
        entity_.conversions.emplace_back(column, field.conversion.get());
    }
    return {};
  }

 private:
  const std::vector<std::string>& names() const { return entity_.schema.names(); }
  const std::vector<Mapping::Declared>& declared() const {
    return binding_.mapping->declared.at(name_);
  }
  bool holds_rows(const std::string& column) const {
    return column == script::kParentField ||
           (name_.empty() && !column.empty() && columns_.contains(column));
  }

  Result<int> find(const std::string& name, bool required) const {
    const std::vector<int>& columns = entity_.schema.find(name);
    if (columns.size() > 1) {
      return Error::fatal("{} could mean column {} ({}) or column {} ({})", cite(name),
                          columns[0] + 1, cite(names()[columns[0]]), columns[1] + 1,
                          cite(names()[columns[1]]))
          .hint("give each column a name of its own");
    }
    if (!columns.empty() || !required) return columns.empty() ? -1 : columns[0];
    if (name == script::kParentField)
      return Error::fatal("only a section with an `entity` has $src.parent");
    const std::string suggestion = did_you_mean(name, names());
    return Error::fatal("there is no column {}", cite(name))
        .hint(suggestion.empty() ? "the columns are " + list_names(names()) : suggestion);
  }

  Result<Binding::Section> bind_section(const Mapping::Section& plan,
                                        const std::vector<std::string>& first_names) {
    Binding::Section section{.entity = index_};
    section.when = TRY((plan.place / "when").check(bind_script(plan.when, section.when_inputs)));
    for (const Mapping::Field& field : plan.fields)
      section.fields.push_back(TRY(field.place.check(bind_field(field))));
    if (plan.fields.empty()) section.fields = TRY(copy_all(first_names));
    wanted_.insert(section.when_inputs.begin(), section.when_inputs.end());
    std::vector<std::string> outputs;
    for (const Binding::Field& field : section.fields) {
      wanted_.insert(field.inputs.begin(), field.inputs.end());
      outputs.push_back(field.to);
    }
    std::vector<bool> placed(outputs.size());
    const auto place = [&](size_t field) {
      if (!placed[field]) section.order.push_back(field);
      placed[field] = true;
    };
    const NameIndex index(outputs);
    for (const std::string& name : plan.within) std::ranges::for_each(index.find(name), place);
    section.within_fields = section.order.size();
    for (const std::string& name : plan.key) std::ranges::for_each(index.find(name), place);
    section.identity_fields = section.order.size();
    for (size_t field = 0; field < outputs.size(); ++field) place(field);
    return section;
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
    Binding::Field field{.plan = &plan, .to = plan.to, .steps = plan.steps};
    if (plan.from) field.inputs = {field.column = TRY(find(*plan.from, true))};
    if (plan.from && holds_rows(names()[field.column]) && !plan.script && !plan.is_constant) {
      return Error::fatal("{} is an entity, not a value", cite(*plan.from))
          .hint("read it in a script, or map it in a section with `entity`");
    }
    field.when = TRY(bind_script(plan.when, field.inputs));
    field.script = TRY(bind_script(plan.script, field.inputs));
    return field;
  }

  Result<std::vector<Binding::Field>> copy_all(const std::vector<std::string>& first_names) const {
    const auto is_left_out = [&](const std::string& name) {
      return excluded_.contains(loose_name(name)) || holds_rows(name);
    };
    std::vector<Binding::Field> fields;
    std::vector<bool> taken(names().size());
    const bool same_header = first_names == columns_.at(name_);
    for (size_t i = 0; i < first_names.size(); ++i) {
      if (is_left_out(first_names[i])) continue;
      const int column = same_header ? static_cast<int>(i) : TRY(find(first_names[i], true));
      taken[column] = true;
      fields.push_back({.to = first_names[i], .column = column, .inputs = {column}});
    }
    for (size_t column = 0; column < taken.size(); ++column) {
      if (taken[column] || is_left_out(names()[column])) continue;
      return Error::fatal("it has a column {} that the first input lacks", cite(names()[column]))
          .hint("list the fields to write in a section");
    }
    if (fields.empty()) return Error::fatal("every field is excluded");
    return fields;
  }

  Binding& binding_;
  const std::string& name_;
  const Columns& columns_;
  size_t index_;
  Binding::Entity& entity_;
  std::set<int> wanted_;
  std::set<std::string> excluded_;
};

}  // namespace

Result<Binding> Binding::bind(const Mapping& mapping, const Columns& columns,
                              const Columns& first) {
  Binding binding{.mapping = &mapping};
  binding.sections.resize(mapping.sections.size());
  binding.lists.resize(mapping.lists.size());
  for (const auto& [name, declared] : mapping.declared) {
    // Failures that are run again have only the entities of their first run.
    if (!columns.contains(name)) return Error::fatal("the entity {} was not read", cite(name));
    TRY(Binder(binding, name, columns).bind(first.at(name)));
  }
  return binding;
}

}  // namespace penstock::mapping
