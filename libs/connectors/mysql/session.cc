#include <mysql.h>

#include <map>
#include <mutex>
#include <numeric>

#include "base/text.h"
#include "config/confinement.h"
#include "connectors/drivers.h"
#include "net/address.h"
#include "net/url.h"

namespace penstock::connectors {
namespace {

using namespace sql;  // NOLINT(google-build-using-namespace)
using Connection = std::unique_ptr<MYSQL, FreeWith<mysql_close>>;

constexpr size_t kMostPrepared = 200;

constexpr std::array kListings{
    "SELECT table_schema, table_name, table_schema = database() FROM information_schema.tables "
    "WHERE table_schema NOT IN ('information_schema', 'mysql', 'performance_schema', 'sys') ORDER "
    "BY 1, 2",
    "SELECT column_name, column_type, coalesce(datetime_precision, numeric_scale), is_nullable = "
    "'YES', "
    "coalesce(column_default, 'NULL') <> 'NULL' OR extra <> '', CASE WHEN data_type LIKE '%int' OR "
    "data_type IN ('date', 'varbinary') THEN 1 "
    "WHEN collation_name REGEXP '_(general|unicode|unicode_520|swedish|0900_ai|uca1400_ai)_ci$' "
    "THEN 2 ELSE 0 END "
    "FROM information_schema.columns WHERE table_schema = ? AND table_name = ? ORDER BY "
    "ordinal_position",
    "SELECT index_name, (NOT non_unique) + (index_name = 'PRIMARY'), column_name FROM "
    "information_schema.statistics "
    "WHERE table_schema = ? AND table_name = ? ORDER BY 1, seq_in_index",
    "SELECT constraint_name, column_name, referenced_table_name, referenced_column_name FROM "
    "information_schema.key_column_usage "
    "WHERE table_schema = ? AND table_name = ? AND referenced_table_name IS NOT NULL ORDER BY 1, "
    "ordinal_position"};

// Several of the server's errors have only a general state.
Error error_of(unsigned number, std::string_view state, const char* message) {
  const auto is = [&](std::initializer_list<unsigned> numbers) {
    return std::ranges::count(numbers, number) > 0;
  };
  if (is({1040, 1053, 1205, 1927, 2002, 2003, 2006, 2013})) state = "08";
  if (is({1265, 1364, 1366, 3819})) state = "22";
  return error_for_state(state, message);
}

v1::ValueType type_of(const MYSQL_FIELD& field) {
  constexpr unsigned kBinaryCharset = 63;
  const auto is = [&](std::initializer_list<enum_field_types> types) {
    return std::ranges::count(types, field.type) > 0;
  };
  if (is({MYSQL_TYPE_TINY, MYSQL_TYPE_SHORT, MYSQL_TYPE_INT24, MYSQL_TYPE_LONG, MYSQL_TYPE_LONGLONG,
          MYSQL_TYPE_YEAR, MYSQL_TYPE_BIT}))
    return v1::INTEGER;
  if (is({MYSQL_TYPE_NEWDECIMAL, MYSQL_TYPE_DECIMAL, MYSQL_TYPE_FLOAT, MYSQL_TYPE_DOUBLE}))
    return v1::DECIMAL;
  if (is({MYSQL_TYPE_DATETIME, MYSQL_TYPE_TIMESTAMP})) return v1::DATETIME;
  if (is({MYSQL_TYPE_DATE})) return v1::DATE;
  return field.charsetnr == kBinaryCharset && !is({MYSQL_TYPE_TIME, MYSQL_TYPE_JSON}) ? v1::BINARY
                                                                                      : v1::TEXT;
}

class MysqlSession final : public Session {
 public:
  MysqlSession(Connection connection, std::string identity)
      : connection_(std::move(connection)), identity_(std::move(identity)) {}

  const Dialect& dialect() const override { return dialect_; }
  std::string identity() const override { return identity_; }

  Result<Texts> list(Listing listing, const std::string& schema,
                     const std::string& table) override {
    TRY(send(kListings.at(static_cast<size_t>(listing)),
             listing == Listing::kTables ? std::vector<Cell>()
                                         : std::vector{Cell::of(schema), Cell::of(table)}));
    return read_texts();
  }

  Result<void> start(const Statement& statement) override {
    const std::string& text = statement.text();
    // Not every server can prepare these.
    const bool is_command =
        statement.values().empty() &&
        std::ranges::any_of(
            std::array{"BEGIN", "COMMIT", "SAVEPOINT", "RELEASE", "ROLLBACK", "SET ", "KILL"},
            [&](const char* word) { return text.starts_with(word); });
    if (!is_command) return send(text, statement.values());
    fields_.clear();
    changed_ = 0;
    if (mysql_real_query(handle(), text.data(), text.size()) == 0) return {};
    return error_of(mysql_errno(handle()), mysql_sqlstate(handle()), mysql_error(handle()));
  }

  Result<bool> next(std::vector<Cell>& row) override {
    const int outcome = fields_.empty() ? MYSQL_NO_DATA : mysql_stmt_fetch(current_);
    if (outcome == MYSQL_NO_DATA) return false;
    if (outcome == 1) return failure();
    arena_.reset();
    row.resize(fields_.size());
    for (unsigned i = 0; i < fields_.size(); ++i) {
      Field& field = fields_[i];
      std::string_view text(field.room.data(), field.size);
      if (field.is_null == 0 && field.size > field.room.size()) {
        MYSQL_BIND whole{.buffer = arena_.allocate(field.size),
                         .buffer_length = field.size,
                         .buffer_type = MYSQL_TYPE_STRING};
        if (mysql_stmt_fetch_column(current_, &whole, i, 0) != 0) return failure();
        text = {static_cast<char*>(whole.buffer), whole.buffer_length};
      }
      if (field.is_bits && field.is_null == 0)
        text = arena_.copy(std::to_string(
            std::accumulate(text.begin(), text.end(), uint64_t{0},
                            [](uint64_t sum, uint8_t byte) { return sum << 8 | byte; })));
      if (field.real == MYSQL_TYPE_DOUBLE)
        text = arena_.copy(fmt::format("{}", penstock::load<double>(field.room.data())));
      if (field.real == MYSQL_TYPE_FLOAT)
        text = arena_.copy(fmt::format("{}", penstock::load<float>(field.room.data())));
      row[i] = field.is_null != 0 ? Cell::null() : cell_from_text(text, field.column.type, arena_);
    }
    return true;
  }

  std::vector<Column> columns() const override {
    std::vector<Column> all;
    for (const Field& field : fields_) all.push_back(field.column);
    return all;
  }
  int64_t rows_changed() const override { return changed_; }

 private:
  struct Field {
    Column column;
    enum_field_types real;  // Fetched as a number, as the library's text for it loses digits.
    std::array<char, 256> room;
    unsigned long size;  // NOLINT(google-runtime-int)
    my_bool is_null;
    bool is_bits;
  };

  MYSQL* handle() const { return connection_.get(); }
  Error failure() const {
    // A failure during a fetch is noted on the connection alone.
    if (mysql_stmt_errno(current_) == 0)
      return error_of(mysql_errno(handle()), mysql_sqlstate(handle()), mysql_error(handle()));
    return error_of(mysql_stmt_errno(current_), mysql_stmt_sqlstate(current_),
                    mysql_stmt_error(current_));
  }

  Result<void> prepare(const std::string& text) {
    if (prepared_.size() >= kMostPrepared) prepared_.clear();
    const auto [entry, added] = prepared_.try_emplace(text);
    if (added) entry->second.reset(mysql_stmt_init(handle()));
    current_ = entry->second.get();
    if (!added || mysql_stmt_prepare(current_, text.data(), text.size()) == 0) return {};
    const Error error = failure();
    prepared_.erase(entry);
    return error;
  }

  Result<void> send(const std::string& text, const std::vector<Cell>& cells) {
    fields_.clear();
    TRY(prepare(text));
    if (mysql_stmt_param_count(current_) != cells.size())
      return Error::fatal("the query has a ? outside quotes");
    arena_.reset();
    std::vector<MYSQL_BIND> binds;
    for (const Cell cell : cells) {
      const std::string_view value = text_for_database(cell, arena_);
      // Compared with a text, a long number would pass through a double.
      const bool is_number =
          cell.kind == CellKind::kInteger || cell.kind == CellKind::kBoolean ||
          (cell.kind == CellKind::kDecimal && value.find_first_of("eE") == std::string_view::npos);
      binds.push_back({.buffer = const_cast<char*>(value.data()),
                       .buffer_length = value.size(),
                       .buffer_type = !cell.has_value()                ? MYSQL_TYPE_NULL
                                      : is_number                      ? MYSQL_TYPE_NEWDECIMAL
                                      : cell.kind == CellKind::kBinary ? MYSQL_TYPE_BLOB
                                                                       : MYSQL_TYPE_STRING});
    }
    if (mysql_stmt_bind_param(current_, binds.data()) != 0 || mysql_stmt_execute(current_) != 0)
      return failure();
    changed_ = static_cast<int64_t>(mysql_stmt_affected_rows(current_));
    return bind_fields();
  }

  Result<void> bind_fields() {
    const std::unique_ptr<MYSQL_RES, FreeWith<mysql_free_result>> shape(
        mysql_stmt_result_metadata(current_));
    if (!shape) return {};
    fields_.resize(mysql_num_fields(shape.get()));
    std::vector<MYSQL_BIND> binds;
    for (Field& field : fields_) {
      const MYSQL_FIELD& described = *mysql_fetch_field(shape.get());
      field.column = {described.name, type_of(described)};
      field.is_bits = described.type == MYSQL_TYPE_BIT;
      field.real = described.type == MYSQL_TYPE_DOUBLE || described.type == MYSQL_TYPE_FLOAT
                       ? described.type
                       : MYSQL_TYPE_STRING;
      binds.push_back({.length = &field.size,
                       .is_null = &field.is_null,
                       .buffer = field.room.data(),
                       .buffer_length = field.room.size(),
                       .buffer_type = field.real});
    }
    return mysql_stmt_bind_result(current_, binds.data()) == 0 ? Result<void>() : failure();
  }

  const Dialect dialect_{Family::kMysql};
  // Closed after the connection, which spares reading the rest of an unfinished result.
  std::map<std::string, std::unique_ptr<MYSQL_STMT, FreeWith<mysql_stmt_close>>> prepared_;
  Connection connection_;
  std::string identity_;
  MYSQL_STMT* current_ = nullptr;
  std::vector<Field> fields_;
  int64_t changed_ = 0;
  Arena arena_;
};

}  // namespace

Result<std::unique_ptr<Session>> connect_mysql(const std::string& text) {
  static std::once_flag started;
  std::call_once(started, [] { mysql_library_init(0, nullptr, nullptr); });
  auto parsed = net::ServerUrl::parse(text, 3306, {"ssl", "ssl_ca", "socket"});
  if (!parsed || parsed->path.empty() || (parsed->scheme != "mysql" && parsed->scheme != "mariadb"))
    return Error::fatal("the URL is not like mysql://user:password@host:3306/database")
        .hint("after a ? may come ssl=false, ssl_ca=FILE and socket=PATH");
  net::ServerUrl& url = *parsed;
  TRY(config::check_host(url.host));
  Connection connection(mysql_init(nullptr));
  const auto set = [&](mysql_option option, const auto& value) {
    mysql_options(connection.get(), option, &value);
  };
  const std::string& socket = url.options["socket"];
  const std::string& authority = url.options["ssl_ca"];
  const my_bool secure =
      url.options["ssl"] != "false" && (!net::is_this_machine(url.host) || !authority.empty() ||
                                        url.options["ssl"] == "true")
          ? 1
          : 0;
  set(MYSQL_OPT_SSL_ENFORCE, secure);
  set(MYSQL_OPT_SSL_VERIFY_SERVER_CERT, secure);
  if (!authority.empty()) set(MYSQL_OPT_SSL_CA, authority[0]);
  set(MYSQL_SET_CHARSET_NAME, "utf8mb4");
  set(MYSQL_OPT_CONNECT_TIMEOUT, 30U);
  set(MYSQL_OPT_LOCAL_INFILE, 0U);  // With it, a server may ask for any file.
  set(MYSQL_OPT_PROTOCOL,
      socket.empty() && !url.host.empty() ? MYSQL_PROTOCOL_TCP : MYSQL_PROTOCOL_SOCKET);
  MYSQL* handle = connection.get();
  if (mysql_real_connect(handle, url.host.empty() ? "localhost" : url.host.c_str(),
                         url.user.c_str(), url.password.c_str(), url.path.c_str(), url.port,
                         socket.empty() ? nullptr : socket.c_str(), CLIENT_FOUND_ROWS) == nullptr) {
    return error_of(mysql_errno(handle), mysql_sqlstate(handle), mysql_error(handle));
  }
  auto session = std::make_unique<MysqlSession>(
      std::move(connection), fmt::format("mysql {}:{}{}/{}", url.host, url.port, socket, url.path));
  // A strict mode refuses what the default may cut short. A slow target must not time the source
  // out.
  TRY(
      session->execute("SET time_zone = '+00:00', sql_mode = "
                       "'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,NO_ENGINE_SUBSTITUTION', "
                       "net_write_timeout = 86400"));
  TRY(session->execute("SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED"));
  return session;
}

}  // namespace penstock::connectors
