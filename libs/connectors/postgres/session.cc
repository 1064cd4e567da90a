#include <libpq-fe.h>

#include <map>

#include "base/base64.h"
#include "base/text.h"
#include "config/confinement.h"
#include "connectors/drivers.h"
#include "net/address.h"

namespace penstock::connectors {
namespace {

using namespace sql;  // NOLINT(google-build-using-namespace)
using Reply = std::unique_ptr<PGresult, FreeWith<PQclear>>;
using Connection = std::unique_ptr<PGconn, FreeWith<PQfinish>>;

constexpr size_t kFewestRowsToCopy = 8;
constexpr size_t kMostPrepared = 500;

constexpr std::array kListings{
    "SELECT nspname, relname, pg_table_is_visible(c.oid)::int FROM pg_class c JOIN pg_namespace n "
    "ON n.oid = relnamespace "
    "WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND nspname !~ '^(pg_|information_schema$)' ORDER "
    "BY 1, 2",

    "SELECT attname, format_type(b.oid, m), CASE WHEN m >= 4 AND b.typname = 'numeric' THEN (m - "
    "4) & 1023 "
    "WHEN b.typname IN ('timestamp', 'timestamptz') THEN CASE WHEN m < 0 THEN 6 ELSE m END END, "
    "(NOT attnotnull)::int, (atthasdef OR attidentity <> '' OR t.typdefault IS NOT NULL)::int, "
    "CASE WHEN b.typname = 'citext' THEN 2 WHEN b.typname IN ('text', 'varchar', 'int2', 'int4', "
    "'int8', 'bytea', 'bool', 'date') "
    "AND coalesce((SELECT collisdeterministic FROM pg_collation WHERE oid = attcollation), true) "
    "THEN 1 ELSE 0 END "
    "FROM pg_attribute JOIN pg_type t ON t.oid = atttypid JOIN pg_type b ON b.oid = "
    "coalesce(nullif(t.typbasetype, 0), t.oid), "
    "greatest(atttypmod, t.typtypmod) m WHERE attrelid = $1::regclass AND attnum > 0 AND NOT "
    "attisdropped ORDER BY attnum",

    "SELECT indexrelid, CASE WHEN indisprimary THEN 2 WHEN indisunique AND indisvalid AND indpred "
    "IS NULL THEN 1 "
    "WHEN indisunique OR indisexclusion THEN 3 ELSE 0 END, attname FROM "
    "pg_index "
    "CROSS JOIN unnest(indkey) WITH ORDINALITY k(number, place) LEFT JOIN pg_attribute ON attrelid "
    "= indrelid AND attnum = number "
    "WHERE indrelid = $1::regclass AND place <= indnkeyatts ORDER BY 1, place",

    "SELECT c.oid, a.attname, relname, b.attname FROM pg_constraint c CROSS JOIN unnest(conkey, "
    "confkey) WITH ORDINALITY k(here, there, place) "
    "JOIN pg_attribute a ON a.attrelid = conrelid AND a.attnum = here JOIN pg_attribute b ON "
    "b.attrelid = confrelid AND b.attnum = there "
    "JOIN pg_class r ON r.oid = confrelid WHERE conrelid = $1::regclass AND contype = 'f' ORDER BY "
    "1, place"};

// By the numbers in pg_type.
v1::ValueType type_of(Oid type) {
  if (type == 20 || type == 21 || type == 23) return v1::INTEGER;
  if (type == 700 || type == 701 || type == 1700) return v1::DECIMAL;
  if (type == 1114 || type == 1184) return v1::DATETIME;
  return type == 16 ? v1::BOOLEAN : type == 17 ? v1::BINARY : type == 1082 ? v1::DATE : v1::TEXT;
}

void append_hex(ByteBuffer& out, std::string_view base64) {
  const std::string bytes = base64_decode(base64).value();
  for (const auto byte : bytes) {
    out.push("0123456789abcdef"[static_cast<uint8_t>(byte) >> 4]);
    out.push("0123456789abcdef"[byte & 15]);
  }
}

// In the text format of COPY.
void append_cell(ByteBuffer& out, Cell cell) {
  if (!cell.has_value()) return out.append("\\N");
  if (cell.kind == CellKind::kBinary) {
    out.append("\\\\x");
    return append_hex(out, cell.text());
  }
  const auto is_special = [&](size_t at) {
    using Bytes [[gnu::vector_size(16)]] = uint8_t;
    const auto bytes = load<Bytes>(unbounded(cell.data) + at);
    return std::bit_cast<HalfStride>((bytes < ' ') | (bytes == '\\'));
  };
  if (cell.size <= kStride && can_read_stride(cell.data) &&
      !any_in_stride(cell.size, ~0UL, is_special))
    return out.append(cell.text());
  char* to = out.room(2UL * cell.size);
  for (const char c : cell.text()) {
    const bool special = c == '\\' || c == '\n' || c == '\r' || c == '\t';
    if (special) *to++ = '\\';
    *to++ = !special || c == '\\' ? c : c == '\n' ? 'n' : c == '\r' ? 'r' : 't';
  }
  out.commit(to);
}

class PostgresSession final : public Session {
 public:
  explicit PostgresSession(Connection connection) : connection_(std::move(connection)) {
    PQsetNoticeProcessor(handle(), [](void* /*unused*/, const char* /*notice*/) {}, nullptr);
  }

  const Dialect& dialect() const override { return dialect_; }
  std::string identity() const override {
    return fmt::format("postgres {}:{}/{} as {}", PQhost(handle()), PQport(handle()),
                       PQdb(handle()), PQuser(handle()));
  }

  Result<Texts> list(Listing listing, const std::string& schema,
                     const std::string& table) override {
    const std::string name = dialect_.quote(schema) + "." + dialect_.quote(table);
    TRY(send(kListings.at(static_cast<size_t>(listing)),
             listing == Listing::kTables ? std::vector<Cell>() : std::vector{Cell::of(name)},
             false));
    return read_texts();
  }

  Result<void> start(const Statement& statement) override {
    return send(statement.text(), statement.values(), !statement.values().empty());
  }

  Result<bool> next(std::vector<Cell>& row) override {
    arena_.reset();
    reply_.reset(PQgetResult(handle()));
    if (PQresultStatus(reply_.get()) != PGRES_SINGLE_TUPLE) {
      TRY(finish());
      return false;
    }
    row.resize(PQnfields(reply_.get()));
    for (int i = 0; i < std::ssize(row); ++i) {
      std::string_view text(PQgetvalue(reply_.get(), 0, i), PQgetlength(reply_.get(), 0, i));
      const v1::ValueType type = type_of(PQftype(reply_.get(), i));
      if (type == v1::BINARY) text = unescape_bytes(text);
      row[i] = text.empty() && PQgetisnull(reply_.get(), 0, i) != 0
                   ? Cell::null()
                   : cell_from_text(text, type, arena_);
    }
    return true;
  }

  std::vector<Column> columns() const override {
    std::vector<Column> all;
    for (int i = 0; i < PQnfields(reply_.get()); ++i)
      all.push_back({PQfname(reply_.get(), i), type_of(PQftype(reply_.get(), i))});
    return all;
  }
  int64_t rows_changed() const override {
    return parse_integer<int64_t>(PQcmdTuples(reply_.get())).value_or(0);
  }

  // A deferred constraint would otherwise fail the commit, with no row to blame.
  Result<void> begin() override { return run_several("BEGIN; SET CONSTRAINTS ALL IMMEDIATE"); }

  Result<void> load(const Load& load) override {
    if (load.rows.size() < kFewestRowsToCopy || !TRY(allows_copy(load.table)))
      return Session::load(load);
    std::string command = "COPY " + load.table;
    for (const std::string& column : load.columns)
      command += (&column == load.columns.data() ? " (" : ", ") + column;
    reply_.reset(PQexec(handle(), (std::exchange(held_, "") + command + ") FROM STDIN").c_str()));
    if (PQresultStatus(reply_.get()) != PGRES_COPY_IN) return finish();
    for (const Cell* const& row : load.rows) {
      for (const int cell : load.cells) {
        append_cell(buffer_, row[cell]);
        buffer_.push('\t');
      }
      buffer_.data()[buffer_.size() - 1] = '\n';
      // In small pieces, so that the server works while the rest is written.
      if (buffer_.size() < (32 << 10) && &row != &load.rows.back()) continue;
      PQputCopyData(handle(), buffer_.data(), static_cast<int>(buffer_.size()));
      buffer_.clear();
    }
    PQputCopyEnd(handle(), nullptr);
    reply_.reset(PQgetResult(handle()));
    return finish();
  }

  Result<void> run_several(const char* commands) {
    reply_.reset(PQexec(handle(), (std::exchange(held_, "") + commands).c_str()));
    return finish();
  }

 private:
  PGconn* handle() const { return connection_.get(); }

  Result<void> execute_soon(const std::string& command) override {
    held_ += command + ";";
    return {};
  }

  Result<void> send(const std::string& text, const std::vector<Cell>& cells, bool prepares) {
    if (!held_.empty()) TRY(run_several(""));
    arena_.reset();
    std::vector<const char*> values;
    for (const Cell cell : cells) {
      if (cell.text().find('\0') != std::string_view::npos)
        return Error::bad_record("PostgreSQL cannot hold the character NUL in a text");
      if (cell.kind == CellKind::kBinary) buffer_.append("\\x");
      cell.kind == CellKind::kBinary ? append_hex(buffer_, cell.text())
                                     : buffer_.append(cell.text());
      buffer_.push('\0');
      values.push_back(cell.has_value() ? arena_.copy(buffer_.view()).data() : nullptr);
      buffer_.clear();
    }
    const int count = static_cast<int>(values.size());
    if (prepares && !prepared_.contains(text) && prepared_.size() < kMostPrepared) {
      const std::string name = fmt::format("penstock_{}", prepared_.size());
      reply_.reset(PQprepare(handle(), name.c_str(), text.c_str(), 0, nullptr));
      TRY(finish());
      prepared_[text] = name;
    }
    const auto found = prepared_.find(text);
    const int sent = found != prepared_.end()
                         ? PQsendQueryPrepared(handle(), found->second.c_str(), count,
                                               values.data(), nullptr, nullptr, 0)
                         : PQsendQueryParams(handle(), text.c_str(), count, nullptr, values.data(),
                                             nullptr, nullptr, 0);
    if (sent == 0) return error_for_state("08", PQerrorMessage(handle()));
    PQsetSingleRowMode(handle());
    return {};
  }

  // Judges the last reply to a command, and waits for the server to be ready.
  Result<void> finish() {
    const ExecStatusType status = PQresultStatus(reply_.get());
    const std::string trouble = PQerrorMessage(handle());
    while (PQstatus(handle()) == CONNECTION_OK && status != PGRES_COPY_IN &&
           status != PGRES_COPY_OUT && Reply(PQgetResult(handle())))
      continue;
    if (status == PGRES_COMMAND_OK || status == PGRES_TUPLES_OK) return {};
    const auto part = [&](int code) -> std::string {
      const char* text = PQresultErrorField(reply_.get(), code);
      return text != nullptr ? text : "";
    };
    if (part(PG_DIAG_SQLSTATE).empty()) return error_for_state("08", trouble);
    const std::string detail = part(PG_DIAG_MESSAGE_DETAIL);
    return error_for_state(part(PG_DIAG_SQLSTATE),
                           part(PG_DIAG_MESSAGE_PRIMARY) + (detail.empty() ? "" : ": " + detail));
  }

  // COPY passes over rules, and refuses views and row security.
  Result<bool> allows_copy(const std::string& table) {
    if (!copyable_.contains(table)) {
      copyable_[table] = !TRY(texts(sql("SELECT 1 FROM pg_class WHERE relkind IN ('r', 'p') AND "
                                        "NOT relrowsecurity AND NOT relhasrules AND oid = ")
                                    << Cell::of(table) << "::regclass"))
                              .empty();
    }
    return copyable_[table];
  }

  std::string_view unescape_bytes(std::string_view text) {
    size_t size = 0;
    const std::unique_ptr<unsigned char, FreeWith<PQfreemem>> bytes(
        PQunescapeBytea(reinterpret_cast<const unsigned char*>(text.data()), &size));
    return arena_.copy({reinterpret_cast<const char*>(bytes.get()), size});
  }

  const Dialect dialect_{Family::kPostgres};
  Connection connection_;
  Reply reply_;
  std::string held_;  // Commands that go with the next, to spare a round trip.
  std::map<std::string, std::string> prepared_;
  std::map<std::string, bool> copyable_;
  ByteBuffer buffer_;
  Arena arena_;
};

// Settings in the URL win over the environment's.
std::string setting(const PQconninfoOption* options, std::string_view keyword) {
  while (options->keyword != keyword) ++options;
  const char* value = options->val != nullptr ? options->val : std::getenv(options->envvar);
  return value != nullptr ? value : "";
}

}  // namespace

Result<std::unique_ptr<Session>> connect_postgres(const std::string& url) {
  // libpq's own complaint would repeat the URL, password and all.
  const std::unique_ptr<PQconninfoOption, FreeWith<PQconninfoFree>> options(
      PQconninfoParse(url.c_str(), nullptr));
  if (!options)
    return Error::fatal("the URL is not like postgresql://user:password@host:5432/database")
        .hint("in a password, write % as %25, @ as %40 and / as %2F");
  const std::string host = setting(options.get(), "host");
  if (host.find('@') != std::string::npos && host[0] != '/')
    return Error::fatal("the URL has a second @").hint("in a password, write @ as %40");
  const std::string hosts = host + "," + setting(options.get(), "hostaddr");
  for (std::string_view rest = hosts; !rest.empty();)
    TRY(config::check_host(std::string(take_until(rest, ','))));
  const bool stays_here = net::is_this_machine(host) &&
                          net::is_this_machine(setting(options.get(), "hostaddr")) &&
                          setting(options.get(), "service").empty();
  const bool insists = !stays_here && setting(options.get(), "sslmode").empty();
  const std::array<const char*, 6> keys{"connect_timeout", "fallback_application_name", "sslmode",
                                        "dbname",          "client_encoding",           nullptr};
  const std::array<const char*, 6> values{"30",        "penstock", insists ? "verify-full" : "",
                                          url.c_str(), "UTF8",     nullptr};
  Connection connection(PQconnectdbParams(keys.data(), values.data(), 1));
  if (PQstatus(connection.get()) != CONNECTION_OK) {
    // libpq gives no state here, and trying a wrong password again may lock the account.
    const std::string words = PQerrorMessage(connection.get());
    const bool is_refusal = words.find("authentication failed") != std::string::npos ||
                            words.find("does not exist") != std::string::npos;
    return error_for_state(is_refusal ? "28" : "08", words);
  }
  auto session = std::make_unique<PostgresSession>(std::move(connection));
  TRY(session->run_several(
      "SET TimeZone = UTC; SET DateStyle = 'ISO, YMD'; SET extra_float_digits = 3; SET jit = off"));
  return session;
}

}  // namespace penstock::connectors
