#include "base/names.h"
#include "base/text.h"
#include "delivery/destination.h"

namespace penstock::delivery {
namespace {

Result<std::vector<int>> find_columns(const google::protobuf::RepeatedPtrField<std::string>& names,
                                      const v1::Output& output) {
  const std::vector<std::string> columns(output.columns().begin(), output.columns().end());
  const NameIndex index(columns);
  std::vector<int> found;
  for (const std::string& name : names) {
    if (index.find(name).size() != 1)
      return Error::fatal("section {}: {} is not one of its fields", cite(output.section()),
                          cite(name))
          .hint(did_you_mean(name, columns));
    found.push_back(index.find(name)[0]);
  }
  return found;
}

// The mapping has checked that the section is an earlier one.
Shape::Link link_to(const std::string& result, int column, std::vector<Shape>& earlier) {
  const auto owner = std::ranges::find_if(
      earlier, [&](const Shape& shape) { return result.starts_with(shape.name + "."); });
  const std::string name = result.substr(owner->name.size() + 1);
  const auto place = std::ranges::find(owner->results, name) - owner->results.begin();
  if (place == std::ssize(owner->results)) owner->results.push_back(name);
  return {column, static_cast<int>(owner - earlier.begin()), static_cast<int>(place)};
}

}  // namespace

Result<std::vector<Shape>> Shape::of(const v1::Plan& plan) {
  std::vector<Shape> shapes;
  const v1::Connection& connection = plan.connection();
  for (int i = 0; i < plan.outputs_size(); ++i) {
    const v1::Section& section = connection.sections(i);
    Shape shape{.name = section.name(),
                .object = section.object().empty() ? section.name() : section.object(),
                .width = static_cast<size_t>(plan.outputs(i).columns_size())};
    shape.action = section.action() != v1::Section::BY_KEY ? section.action()
                   : section.key().empty()                 ? v1::Section::INSERT
                                                           : v1::Section::UPSERT;
    shape.key = TRY(find_columns(section.key(), plan.outputs(i)));
    shape.within = TRY(find_columns(section.replace_within(), plan.outputs(i)));
    shape.mirrors = (section.has_missing() || !shape.within.empty()) && !plan.only_failures();
    shape.inserts_blank_keys = section.blank_key() == "insert";
    shape.of_children = !section.entity().empty();
    for (int column = 0; column < section.fields_size(); ++column) {
      if (const std::string& result = section.fields(column).result(); !result.empty())
        shape.links.push_back(link_to(result, column, shapes));
    }
    shapes.push_back(std::move(shape));
  }
  return shapes;
}

}  // namespace penstock::delivery
