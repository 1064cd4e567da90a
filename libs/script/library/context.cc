#include "script/library/library.h"
#include "script/values/cells.h"
#include "script/values/collections.h"
#include "script/values/objects.h"
#include "script/values/strings.h"

namespace penstock::script {
namespace {

using enum Kind;
using Context = Is<kContext>;

constexpr int64_t kStepsPerEffect = 500;

std::string_view plain_text(Machine& m, Value value) {
  return without_lone_surrogates(m, to_text(m, value));
}

void fire_event(Machine& m, Value name, std::span<const Entry> parameters) {
  m.spend(kStepsPerEffect);
  Effect event{.is_event = true, .text = plain_text(m, name)};
  for (const auto& [key, value] : parameters) {
    const auto& pair = event.parameters.emplace_back(plain_text(m, key), plain_text(m, value));
    m.spend_on_bytes(pair.first.size() + pair.second.size());
  }
  m.effects.push_back(std::move(event));
}

}  // namespace

void add_context(Library& library) {
  library.add_impure(".getVal",
                     [](Machine& m, Is<kSource>) { return column_value(m, m.row->value_column); });
  library.add_impure(".getFields", [](Machine& m, Is<kSource>) { return all_fields(m); });
  library.add_impure(".getSystem",
                     [](Machine& m, Is<kSource>) -> Text { return Value::of_text(m.row->system); });
  library.add_impure(".getVal", [](Machine& m, Is<kTarget>) {
    return m.target().is(kUndefined) ? Value() : m.target();
  });
  library.add_impure(".setVal", [](Machine& m, Is<kTarget>, Value value) { m.target() = value; });

  library.add_impure(".getRowIndex", [](Machine& m, Context) -> Is<kInt, kLong> {
    return Value::make(m.row->index <= INT32_MAX ? kInt : kLong, m.row->index);
  });
  library.add_impure(".getRun",
                     [](Machine& m, Context) -> Text { return Value::of_text(m.row->run); });
  library.add_impure(".getConnection",
                     [](Machine& m, Context) -> Text { return Value::of_text(m.row->connection); });
  library.add_impure(".info", [](Machine& m, Context, Value message) {
    m.spend(kStepsPerEffect);
    m.effects.push_back({.text = plain_text(m, message)});
  });
  library.add_impure(".error", [](Machine& m, Context, Value message) {
    throw Failure{std::string(plain_text(m, message)), Failure::Cause::kRejected, {}};
  });
  library.alias(".setInfo", ".info");
  library.alias(".setError", ".error");

  library.add_impure("fireEvent", [](Machine& m, Text name, Is<kMap> parameters) {
    fire_event(m, name, map_of(parameters).ordered(m));
  });
}

}  // namespace penstock::script
