#include "connectors/sql/checkpoints.h"

#include "base/base64.h"
#include "base/identity.h"
#include "base/text.h"
#include "connectors/sql/catalog.h"

namespace penstock::connectors::sql {
namespace {

constexpr const char* kTable = "penstock_checkpoints";
// The row of a complete run matters only until the store has heard of its end.
constexpr int64_t kKeptMillis = 30LL * 86'400'000;

Cell number(const std::string& digits) { return Cell::of(digits, CellKind::kInteger); }

}  // namespace

Result<void> Checkpoints::create_table(Session& session) {
  if (TRY(find_table(session, kTable))) return {};
  const Result<void> created = sql::create_table(session, kTable,
                                                 {{"run", v1::TEXT, true},
                                                  {"epoch", v1::INTEGER},
                                                  {"owner"},
                                                  {"state"},
                                                  {"completed", v1::INTEGER}});
  // Another run may have got there first.
  if (created || TRY(find_table(session, kTable))) return {};
  return created.error().hint("let this user create it, or see target.checkpoint_table");
}

Checkpoints::Checkpoints(Session& session, std::string run, int epoch, uint64_t owner)
    : session_(session),
      run_(std::move(run)),
      epoch_(std::to_string(epoch)),
      owner_(fmt::format("{:x}", owner)) {}

// A frozen owner would hold its locks for ever.
Result<void> Checkpoints::end_other_session() {
  const std::string text = "penstock " + run_;
  const Cell name = Cell::of(text);
  if (session_.dialect().family == Family::kPostgres) {
    if (epoch_ != "1")
      TRY(session_.execute(session_.sql("SELECT pg_terminate_backend(pid) FROM pg_stat_activity "
                                        "WHERE usename = current_user AND application_name = ")
                           << name));
    TRY(session_.execute(session_.sql("SELECT set_config('application_name', ")
                         << name << ", false)"));
  } else if (session_.dialect().family == Family::kMysql) {
    const std::string holder =
        TRY(session_.texts(session_.sql("SELECT is_used_lock(") << name << ")"))[0][0];
    if (!holder.empty()) (void)session_.execute("KILL " + holder);  // It may have ended by now.
    TRY(session_.execute(session_.sql("SELECT get_lock(") << name << ", 30)"));
  }
  return {};
}

Result<std::optional<v1::Checkpoint>> Checkpoints::take_over() {
  const Cell run = Cell::of(run_);
  const auto read = [&] {
    return session_.texts(session_.sql("SELECT epoch, state FROM ")
                          << kTable << " WHERE run = " << run);
  };
  const Session::Texts before = TRY(read());
  if (!before.empty() && parse_integer<int>(before[0][0]) >= parse_integer<int>(epoch_))
    return taken_over();
  TRY(end_other_session());
  TRY(session_.begin());
  if (before.empty()) {
    const std::string long_ago = std::to_string(now_millis() - kKeptMillis);
    TRY(session_.execute(session_.sql("DELETE FROM ")
                         << kTable << " WHERE completed < " << number(long_ago)));
    const auto added = session_.execute(session_.sql("INSERT INTO ")
                                        << kTable << " (run, epoch, owner) VALUES (" << run << ", "
                                        << number(epoch_) << ", " << Cell::of(owner_) << ")");
    // The earlier owner's first commit may have landed just now.
    if (!added)
      return added.error().kind() == Error::Kind::kBadRecord
                 ? added.error().as(Error::Kind::kTransient)
                 : added.error();
  } else if (TRY(session_.execute(session_.sql("UPDATE ")
                                  << kTable << " SET epoch = " << number(epoch_)
                                  << ", owner = " << Cell::of(owner_) << " WHERE run = " << run
                                  << " AND epoch < " << number(epoch_))) != 1) {
    return taken_over();
  }
  // Read again, now that no other owner can commit.
  const std::string state = TRY(read())[0][1];
  TRY(session_.commit());
  v1::Checkpoint checkpoint;
  if (!checkpoint.ParseFromString(base64_decode(state).value_or("\xFF")))
    return Error::fatal("the row of run {} in {} is damaged", run_, kTable);
  return state.empty() ? std::nullopt : std::optional(checkpoint);
}

Result<void> Checkpoints::save(const v1::Checkpoint& checkpoint) {
  const std::string state = base64_encode(checkpoint.SerializeAsString());
  const std::string now = std::to_string(now_millis());
  const int64_t changed = TRY(session_.execute(
      session_.sql("UPDATE ") << kTable << " SET state = " << Cell::of(state) << ", completed = "
                              << (checkpoint.complete() ? number(now) : Cell::null())
                              << " WHERE run = " << Cell::of(run_)
                              << " AND owner = " << Cell::of(owner_)));
  return changed == 1 ? Result<void>() : taken_over();
}

}  // namespace penstock::connectors::sql
