#include "script/trial.h"

#include <simdjson.h>

namespace penstock::script {
namespace {

Trial::Text text_of(simdjson::dom::element value) {
  return value.is_null() ? Trial::Text() : std::string(value.get_string().value());
}

Case read_case(simdjson::dom::parser& parser, std::string_view line) {
  Case result{.json = std::string(line)};
  const simdjson::dom::object object = parser.parse(result.json);
  result.source = std::string_view(object["script"]);
  for (const auto [key, value] : object) {
    if (key == "id")
      result.id =
          value.is_string() ? std::string(value.get_string().value()) : simdjson::minify(value);
    if (key == "val") result.input.value = text_of(value);
    if (key == "row") result.input.index = value.get_int64();
    if (key != "fields") continue;
    for (const auto [name, text] : value.get_object())
      result.input.fields.emplace_back(name, text_of(text));
  }
  return result;
}

void append_item(std::string& list, const std::string& item) {
  list += (list.empty() ? "" : ",") + item;
}

}  // namespace

Trial::Trial(Script script, Input input) : script_(std::move(script)), input_(std::move(input)) {
  const auto cell_of = [](const Text& text) {
    return text ? record::Cell::of(*text) : record::Cell::null();
  };
  std::vector<std::string> names;
  table_.resize(input_.fields.size() + 1, 1);
  for (const auto& [name, text] : input_.fields) {
    *table_.column(names.size()) = cell_of(text);
    names.push_back(name);
  }
  *table_.column(names.size()) = cell_of(input_.value);
  schema_ = record::Schema(std::move(names));
  for (const Findings::Field& field : script_.findings().fields) {
    const std::vector<int>& found = schema_.find(field.name);
    columns_.push_back(found.empty() ? -1 : found[0]);
  }
  row_ = {.table = &table_,
          .schema = &schema_,
          .index = input_.index,
          .value_column = static_cast<int>(schema_.size()),
          .columns = columns_,
          .run = "",
          .connection = "",
          .system = ""};
}

Result<std::vector<Case>> read_cases(std::string_view lines) {
  simdjson::dom::parser parser;
  std::vector<Case> cases;
  consume(lines, "\xEF\xBB\xBF");
  for (int number = 1; !lines.empty(); ++number) {
    const std::string_view line = lines.substr(0, lines.find('\n'));
    lines.remove_prefix(std::min(line.size() + 1, lines.size()));
    try {
      if (!trim(line).empty()) cases.push_back(read_case(parser, line));
    } catch (const simdjson::simdjson_error& error) {
      return Error::invalid("line {}: {}", number, error.what())
          .hint(
              R"(a case is like {"id": "a", "script": "$src.val", "val": "text", "fields": {"Name": "text"}})");
    }
  }
  return cases;
}

std::string answer(Machine& m, const Case& tried) {
  const std::string head = "{\"id\":" + json_string(tried.id);
  const auto script = Script::compile(tried.source);
  if (!script) return head + ",\"error\":" + json_string(script.error().describe()) + "}";
  const Trial trial(*script, tried.input);
  const auto result = trial.run(m);
  std::string log;
  std::string events;
  for (const Effect& effect : m.effects) {
    std::string parameters;
    for (const auto& [key, value] : effect.parameters)
      append_item(parameters, json_string(key) + ":" + json_string(value));
    const std::string text = json_string(effect.text);
    append_item(
        effect.is_event ? events : log,
        effect.is_event ? fmt::format(R"({{"name":{},"params":{{{}}}}})", text, parameters) : text);
  }
  return fmt::format(R"({},"{}":{},"log":[{}],"events":[{}]}})", head, result ? "value" : "error",
                     !result               ? json_string(result.error().describe())
                     : result->has_value() ? json_string(result->text())
                                           : "null",
                     log, events);
}

}  // namespace penstock::script
