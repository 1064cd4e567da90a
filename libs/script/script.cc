#include "script/script.h"

#include <simdjson.h>

#include "script/compile/compiler.h"
#include "script/eval/operators.h"
#include "script/syntax/parser.h"
#include "script/values/cells.h"

namespace penstock::script {
namespace {

constexpr const char* kOutOfMemory = "the script uses too much memory";

[[gnu::always_inline]] inline void set_up_frame(Machine& m, const Script::Program& program,
                                                const Row& row) {
  Value* const frame = m.globals = m.locals =
      make_frame(m.arena.allocate_array<Value>(program.slots), program.slots);
  const auto read = [&](int column) {
    if (column < 0) return Value();
    const record::Cell cell = row.table->column(column)[row.position];
    m.allow_for(cell.size);
    return from_cell(m, cell);
  };
  if (program.value_slot >= 0) frame[program.value_slot] = read(row.value_column);
  for (size_t i = 0; i < row.columns.size(); ++i)
    frame[program.field_slots[i]] = read(row.columns[i]);
  if (!program.findings.uses_all_fields) return;
  for (size_t column = 0; column < row.schema->size(); ++column)
    m.allow_for(row.table->column(column)[row.position].size);
}

}  // namespace

Error Script::Program::error_at(uint32_t offset, std::string_view message) const {
  constexpr size_t kContext = 60;
  const std::string_view text = source;
  size_t at = std::min<size_t>(offset, text.size());
  while (at > 0 && at < text.size() && is_continuation(text[at])) --at;
  const std::string_view before = text.substr(0, at);
  const size_t line_start = before.find_last_of('\n') + 1;
  size_t from = std::max(line_start, at - std::min(at, kContext));
  size_t to = std::min({text.find_first_of("\r\n", at), text.size(), at + kContext});
  while (from < at && is_continuation(text[from])) ++from;
  while (to < text.size() && is_continuation(text[to])) ++to;
  const auto width = [&](size_t start) {
    return at - start - std::count_if(before.begin() + start, before.end(), is_continuation);
  };
  return Error::bad_record("script line {}, column {}: {}\n    {}\n    {}^",
                           std::count(before.begin(), before.end(), '\n') + 1,
                           width(line_start) + 1, message,
                           replace_all(std::string(text.substr(from, to - from)), "\t", " "),
                           std::string(width(from), ' '));
}

Result<Script> Script::compile(std::string_view source, const Environment& environment) {
  if (source.size() > kMaxSourceBytes)
    return Error::invalid("a script may have at most {} bytes", kMaxSourceBytes);
  if (!simdjson::validate_utf8(source)) return Error::invalid("the script is not UTF-8");
  auto program = std::make_shared<Program>();
  program->source = source;
  Machine& m = program->constants;
  m.begin(nullptr);
  m.allow_for(source.size());
  try {
    Compiler(*program, environment).compile(Parser(m, program->source).script());
  } catch (const Failure& failure) {
    return program->error_at(m.at, failure.message).as(Error::Kind::kInvalid);
  } catch (const Arena::Exhausted&) {
    return program->error_at(m.at, kOutOfMemory).as(Error::Kind::kInvalid);
  }
  Script script;
  script.program_ = std::move(program);
  return script;
}

const Findings& Script::findings() const { return program_->findings; }

template <class Convert>
auto Script::evaluate(Machine& m, const Row& row, const Convert& convert) const
    -> Result<decltype(convert(Value()))> {
  const Program& program = *program_;
  m.begin(&row);
  try {
    set_up_frame(m, program, row);
    const Value last = program.body.run(m);
    return convert(!m.target().is(Kind::kUndefined) ? m.target()
                   : last.is_jump()                 ? m.returned
                                                    : last);
  } catch (const Failure& failure) {
    if (failure.cause == Failure::Cause::kRejected) return Error::bad_record("{}", failure.message);
    return program.error_at(m.at, failure.message);
  } catch (const Arena::Exhausted&) {
    return program.error_at(m.at, kOutOfMemory);
  }
}

Result<record::Cell> Script::run(Machine& m, const Row& row) const {
  return evaluate(m, row, [&](Value value) {
    return value.is(Kind::kText) && value.ascii() ? record::Cell::of(value.text())
                                                  : to_cell(m, value);
  });
}

Result<bool> Script::test(Machine& m, const Row& row) const {
  return evaluate(m, row, [&](Value value) { return !value.is_null() && truth(m, value); });
}

}  // namespace penstock::script
