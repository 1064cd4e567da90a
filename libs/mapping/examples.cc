#include "mapping/examples.h"

#include "base/names.h"
#include "mapping/mapper.h"
#include "mapping/steps.h"

namespace penstock::mapping {
namespace {

std::string show(Cell cell) { return cell.has_value() ? cite(cell.text()) : "null"; }

Result<void> compare(const v1::MappingTest& test, const Binding::Section& section,
                     const record::Selection& output) {
  std::vector<std::string> names;
  for (const Binding::Field& field : section.fields) names.push_back(field.to);
  for (const auto& [name, value] :
       std::map<std::string, google::protobuf::Value>(test.expect().begin(), test.expect().end())) {
    const auto found = std::ranges::find(names, name);
    if (found == names.end())
      return Error::invalid("the section has no field {}", cite(name))
          .hint(did_you_mean(name, names));
    const Cell got = output.columns[found - names.begin()][0];
    const Cell wanted = cell_of(value);
    if (got.has_value() != wanted.has_value() || got.text() != wanted.text())
      return Error::invalid("{} is {}, not {}", name, show(got), show(wanted));
  }
  return {};
}

Result<void> run_example(const v1::MappingTest& test, const std::string& connection,
                         const Mapping& mapping) {
  if ((test.expect().empty() ? 0 : 1) + (test.has_error() ? 1 : 0) + (test.skipped() ? 1 : 0) != 1)
    return Error::invalid("give one of `expect`, `error` and `skipped`");
  const auto section = test.section().empty() ? mapping.sections.begin()
                                              : std::ranges::find(mapping.sections, test.section(),
                                                                  &Mapping::Section::name);
  if (section == mapping.sections.end())
    return Error::invalid("there is no section {}", cite(test.section()));
  // The section is tried on its own, with the row as a record. Lookups, results and lists are not
  // made.
  Mapping alone = mapping;
  alone.sections = {*section};
  alone.sections[0].entity.clear();
  alone.lists.clear();
  std::erase_if(alone.sections[0].fields,
                [](const Mapping::Field& field) { return field.list.has_value(); });
  alone.declared = {{"", mapping.declared.at(section->entity)}};

  std::vector<std::string> names;
  for (const auto& [name, value] : test.row()) names.push_back(name);
  std::ranges::sort(names);
  const size_t given = names.size();
  for (const std::string& name : alone.wanted_names()) {
    if (NameIndex(names).find(name).empty()) names.push_back(name);
  }
  formats::Slice slice;
  slice.table.resize(names.size(), 1);
  for (size_t i = 0; i < names.size(); ++i)
    *slice.table.column(i) = i < given ? cell_of(test.row().at(names[i])) : Cell::of("");

  const Binding binding = TRY(Binding::bind(alone, {{"", names}}, {{"", names}}));
  Mapper mapper(binding, {.run = "test", .connection = connection, .system = ""});
  const Mapped& mapped = *TRY(mapper.map(slice, 0));
  const auto failure = mapped.failures.begin();
  if (failure != mapped.failures.end()) {
    if (test.has_error() && failure->reason.find(test.error()) != std::string::npos) return {};
    return Error::invalid("the row fails{}: {}", test.has_error() ? " for another reason" : "",
                          failure->reason);
  }
  if (test.has_error()) return Error::invalid("the row does not fail");
  const record::Selection& output = mapped.sections[0].rows;
  if (output.rows.empty() != test.skipped())
    return Error::invalid("the row is {}skipped", test.skipped() ? "not " : "");
  return compare(test, binding.sections[0], output);
}

}  // namespace

std::vector<Error> run_examples(const v1::Connection& connection, const Mapping& mapping,
                                const config::Place& place) {
  std::vector<Error> errors;
  for (int i = 0; i < connection.tests_size(); ++i) {
    const v1::MappingTest& test = connection.tests(i);
    if (const auto outcome = run_example(test, connection.name(), mapping); !outcome) {
      errors.push_back((place / "tests")[i].blame(outcome.error().within(
          "test {}", test.name().empty() ? std::to_string(i + 1) : cite(test.name()))));
    }
  }
  return errors;
}

}  // namespace penstock::mapping
