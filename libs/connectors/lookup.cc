#include "connectors/lookup.h"

#include <mutex>
#include <unordered_map>

#include "base/text.h"
#include "connectors/file/file.h"
#include "connectors/sql/catalog.h"
#include "connectors/sql/values.h"
#include "mapping/steps.h"

namespace penstock::connectors {
namespace {

using record::Cell;
using record::CellKind;

constexpr size_t kMostCachedBytes = 32 << 20;
constexpr size_t kBytesPerAnswer = 128;
constexpr size_t kMostQuestions = 128;
constexpr int64_t kMostFileBytes = 256 << 20;

struct Answer {
  std::string text;
  CellKind kind = CellKind::kUnset;  // If no row matches.
  bool disputed = false;

  void add(Cell cell) {
    disputed = disputed || (kind != CellKind::kUnset && (text != cell.text() || kind != cell.kind));
    text = cell.text();
    kind = cell.kind;
  }
};
using Answers = std::unordered_map<std::string, Answer>;

Result<Cell> take_answer(const v1::Lookup& lookup, std::string_view value, const Answer& answer,
                         mapping::Workspace& work) {
  const std::string& place = lookup.has_file() ? lookup.file().path() : lookup.object();
  if (answer.disputed)
    return Error::bad_record("several rows of {} have the {} {}, and differ in {}", place,
                             lookup.match(), cite(value), lookup.get());
  if (answer.kind != CellKind::kUnset) return Cell::of(work.arena.copy(answer.text), answer.kind);
  if (lookup.has_default_()) return mapping::cell_of(lookup.default_());
  return Error::bad_record("no row of {} has the {} {}, and the lookup has no default", place,
                           lookup.match(), cite(value));
}

Result<mapping::StepPointer> make_file_lookup(const v1::Plan& plan, const v1::Lookup& lookup) {
  auto answers = std::make_shared<Answers>();
  TRY(file::read_columns(plan, lookup.file(), {lookup.match(), lookup.get()}, kMostFileBytes,
                         [&](std::span<const Cell> row) -> Result<void> {
                           (*answers)[std::string(trim(row[0].text()))].add(row[1]);
                           return {};
                         }));
  return mapping::make_step(
      [answers, &lookup](Cell cell, mapping::Workspace& work) -> Result<Cell> {
        const std::string value(trim(cell.text()));
        if (value.empty()) return Cell::null();
        const auto found = answers->find(value);
        return take_answer(lookup, value, found == answers->end() ? Answer() : found->second, work);
      });
}

class TableLookup final : public mapping::Step {
 public:
  // Without a session, it connects by `connect`, and again after a fault.
  using Connect = std::function<Result<std::unique_ptr<sql::Session>>()>;
  TableLookup(const v1::Lookup& lookup, sql::Session* session, Connect connect, bool caches)
      : lookup_(lookup), connect_(std::move(connect)), caches_(caches), session_(session) {}

  Result<void> describe() {
    TRY(reconnect());
    const v1::Table table = TRY(sql::describe_table(*session_, lookup_.object()));
    match_ = table.columns(TRY(sql::find_column(table, lookup_.match())));
    const std::string& get = table.columns(TRY(sql::find_column(table, lookup_.get()))).name();
    question_ = fmt::format(", {} FROM {} WHERE {} = ", session_->dialect().quote(get),
                            table.sql_name(), session_->dialect().quote(match_.name()));
    return {};
  }

  void apply(std::span<const uint32_t> rows, const Cell* in, Cell* out,
             mapping::Workspace& work) const override {
    const std::lock_guard lock(mutex_);
    if (!caches_ || cached_bytes_ > kMostCachedBytes) forget();
    std::vector<Answers::value_type*> open;
    for (const uint32_t row : rows) {
      const std::string_view value = trim(in[row].text());
      if (const auto [entry, added] = answers_.try_emplace(std::string(value));
          added && !value.empty())
        open.push_back(&*entry);
    }
    if (const Result<void> asked = ask(open, work); !asked) {
      work.fault = asked.error().within("looking up in {}", lookup_.object());
      forget();
      if (connect_) session_ = nullptr;
    }
    for (const uint32_t row : rows) {
      const std::string value(trim(in[row].text()));
      const Result<Cell> found = in[row].kind == CellKind::kUnset || work.fault ? Cell()
                                 : value.empty()
                                     ? Cell::null()
                                     : take_answer(lookup_, value, answers_.at(value), work);
      out[row] = found ? *found : Cell();
      if (!found) work.problems.push_back({row, found.error().describe()});
    }
  }

 private:
  void forget() const {
    answers_.clear();
    cached_bytes_ = 0;
  }

  Result<void> reconnect() const {
    if (session_ != nullptr) return {};
    own_session_ = TRY(connect_());
    session_ = own_session_.get();
    return {};
  }

  // One question for each value lets the database compare them its own way.
  Result<void> ask(std::span<Answers::value_type* const> open, mapping::Workspace& work) const {
    if (!open.empty()) TRY(reconnect());
    while (!open.empty()) {
      const auto group = open.first(std::bit_floor(std::min(open.size(), kMostQuestions)));
      open = open.subspan(group.size());
      TRY(ask_group(group, work));
    }
    return {};
  }

  Result<void> ask_group(std::span<Answers::value_type* const> group,
                         mapping::Workspace& work) const {
    sql::Statement query = session_->sql();
    for (size_t i = 0; i < group.size(); ++i) {
      // What does not fit the column is in no row.
      const Result<Cell> value =
          sql::fit(match_, session_->dialect().family, Cell::of(group[i]->first), work);
      work.scratch.clear();
      query << (i > 0 ? " UNION ALL SELECT " : "SELECT ") << std::to_string(i) << question_
            << (value ? *value : Cell::null());
      cached_bytes_ += group[i]->first.size() + kBytesPerAnswer;
    }
    // On the target's session, a refused value must not spoil the transaction.
    if (!connect_) TRY(session_->begin_attempt());
    Result<void> outcome = session_->each_row(query, [&](const std::vector<Cell>& row) {
      group[parse_integer<size_t>(row[0].text()).value()]->second.add(row[1]);
      cached_bytes_ += row[1].size;
    });
    if (!outcome && outcome.error().kind() != Error::Kind::kBadRecord) return outcome;
    if (!connect_) TRY(session_->end_attempt(static_cast<bool>(outcome)));
    if (outcome || group.size() == 1) return {};
    TRY(ask_group(group.first(group.size() / 2), work));
    return ask_group(group.subspan(group.size() / 2), work);
  }

  const v1::Lookup& lookup_;
  const Connect connect_;
  const bool caches_;
  v1::Table::Column match_;
  std::string question_;
  mutable std::mutex mutex_;
  mutable sql::Session* session_;
  mutable std::unique_ptr<sql::Session> own_session_;
  mutable Answers answers_;
  mutable size_t cached_bytes_ = 0;
};

Result<mapping::StepPointer> described(std::shared_ptr<TableLookup> step) {
  TRY_WITHIN(step->describe(), "lookup");
  return step;
}

}  // namespace

Result<void> check_lookups(const config::ConnectionFile& file) {
  for (int section = 0; section < file.connection.sections_size(); ++section) {
    for (int index = 0;
         const v1::FieldMapping& field : file.connection.sections(section).fields()) {
      const config::Place place =
          ((file.place / "sections")[section] / "fields")[index++] / "lookup";
      const v1::Lookup& lookup = field.lookup();
      if (!field.has_lookup()) continue;
      if (lookup.match().empty() || lookup.get().empty() ||
          lookup.has_file() != lookup.object().empty() ||
          (lookup.has_file() && !lookup.system().empty())) {
        return place.error("a lookup needs `match`, `get`, and either an `object` or a `file`");
      }
      if (lookup.has_file()) continue;
      if (lookup.system().empty() && file.connection.target().has_file())
        return place.error("the lookup needs a `system`, as the target is a file");
      if (!lookup.system().empty()) TRY(check_system_name(file, lookup.system(), place));
    }
  }
  return {};
}

bool asks_target(const v1::Connection& connection, const v1::Lookup& lookup) {
  return !lookup.object().empty() &&
         (lookup.system().empty() || lookup.system() == connection.target().system());
}

Result<mapping::StepPointer> make_lookup(const v1::Plan& plan, const v1::Lookup& lookup) {
  if (lookup.has_file()) return TRY_WITHIN(make_file_lookup(plan, lookup), "lookup");
  return described(std::make_shared<TableLookup>(
      lookup, nullptr, [&] { return sql::connect(plan, lookup.system()); }, true));
}

Result<mapping::StepPointer> make_lookup(sql::Session& session, const v1::Lookup& lookup,
                                         bool caches) {
  return described(std::make_shared<TableLookup>(lookup, &session, nullptr, caches));
}

}  // namespace penstock::connectors
