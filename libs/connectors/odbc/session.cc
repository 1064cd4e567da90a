#include <sql.h>
#include <sqlext.h>
#include <unicode/unistr.h>

#include <map>

#include "base/text.h"
#include "connectors/drivers.h"

namespace penstock::connectors {
namespace {

using namespace sql;  // NOLINT(google-build-using-namespace)

constexpr size_t kMostPrepared = 200;

template <SQLSMALLINT kType>
struct FreeHandle {
  void operator()(void* handle) const {
    if (kType == SQL_HANDLE_DBC) {
      SQLEndTran(kType, handle, SQL_ROLLBACK);
      SQLDisconnect(handle);
    }
    SQLFreeHandle(kType, handle);
  }
};
template <SQLSMALLINT kType>
using Handle = std::unique_ptr<void, FreeHandle<kType>>;

template <SQLSMALLINT kType>
Handle<kType> allocate(void* parent) {
  void* handle = nullptr;
  SQLAllocHandle(kType, parent, &handle);
  return Handle<kType>(handle);
}

// Texts travel as UTF-16, the one form that no driver reads by the host's locale.
class Wide {
 public:
  explicit Wide(std::string_view text)
      : text_(icu::UnicodeString::fromUTF8({text.data(), static_cast<int32_t>(text.size())})) {}
  SQLWCHAR* get() {
    return reinterpret_cast<SQLWCHAR*>(const_cast<char16_t*>(text_.getTerminatedBuffer()));
  }
  SQLWCHAR* or_null() { return text_.length() == 0 ? nullptr : get(); }
  SQLLEN bytes() const { return text_.length() * SQLLEN{2}; }

 private:
  icu::UnicodeString text_;
};

std::string narrow(const void* units, size_t count) {
  std::string text;
  return icu::UnicodeString(0, static_cast<const char16_t*>(units), static_cast<int32_t>(count))
      .toUTF8String(text);
}

Result<void> check(SQLRETURN outcome, SQLSMALLINT type, void* handle) {
  if (SQL_SUCCEEDED(outcome) || outcome == SQL_NO_DATA) return {};
  std::array<SQLWCHAR, 6> state{};
  std::array<SQLWCHAR, 1024> message{};
  SQLINTEGER number = 0;
  SQLSMALLINT size = 0;
  SQLGetDiagRecW(type, handle, 1, state.data(), &number, message.data(), message.size(), &size);
  return error_for_state(
      narrow(state.data(), 5),
      replace_all(narrow(message.data(), std::min<size_t>(size, message.size() - 1)), "\n", " "));
}

v1::ValueType type_of(SQLLEN type) {
  const auto is = [&](std::initializer_list<SQLLEN> types) {
    return std::ranges::count(types, type) > 0;
  };
  if (is({SQL_TINYINT, SQL_SMALLINT, SQL_INTEGER, SQL_BIGINT})) return v1::INTEGER;
  if (is({SQL_NUMERIC, SQL_DECIMAL, SQL_REAL, SQL_FLOAT, SQL_DOUBLE})) return v1::DECIMAL;
  if (is({SQL_BINARY, SQL_VARBINARY, SQL_LONGVARBINARY})) return v1::BINARY;
  return type == SQL_BIT              ? v1::BOOLEAN
         : type == SQL_TYPE_DATE      ? v1::DATE
         : type == SQL_TYPE_TIMESTAMP ? v1::DATETIME
                                      : v1::TEXT;
}

// For PostgreSQL's types that round, as its own catalog would name them.
std::string with_precision(const std::string& name, int modifier) {
  if (modifier < 0) return name;
  if (name == "_numeric") return fmt::format("numeric({},{})[]", modifier >> 16, modifier & 1023);
  return name == "time" || name == "timetz" ? fmt::format("{}({})", name, modifier) : name;
}

class OdbcSession final : public Session {
 public:
  Result<void> open(const std::string& connection_string) {
    SQLSetEnvAttr(environment_.get(), SQL_ATTR_ODBC_VERSION, reinterpret_cast<void*>(SQL_OV_ODBC3),
                  0);
    connection_ = allocate<SQL_HANDLE_DBC>(environment_.get());
    TRY(check_connection(SQLDriverConnectW(connection_.get(), nullptr,
                                           Wide(connection_string).get(), SQL_NTS, nullptr, 0,
                                           nullptr, SQL_DRIVER_NOPROMPT)));
    const std::string product = info(SQL_DBMS_NAME);
    for (const auto& [name, family] : {std::pair{"PostgreSQL", Family::kPostgres},
                                       {"MySQL", Family::kMysql},
                                       {"MariaDB", Family::kMysql},
                                       {"SQLite", Family::kSqlite},
                                       {"SQL Server", Family::kSqlServer}}) {
      if (product.find(name) != std::string::npos) dialect_.family = family;
    }
    if (dialect_.family == Family::kPostgres) TRY(execute("SET TimeZone = UTC"));
    return {};
  }

  const Dialect& dialect() const override { return dialect_; }
  std::string identity() const override {
    return fmt::format("odbc {} {}/{}", info(SQL_DATA_SOURCE_NAME), info(SQL_SERVER_NAME),
                       info(SQL_DATABASE_NAME));
  }

  Result<Texts> list(Listing listing, const std::string& schema,
                     const std::string& table) override {
    Wide owner(schema);
    Wide name(table);
    Texts found;
    if (listing == Listing::kTables) {
      const std::string usual = TRY(usual_schema());
      for (auto& row : TRY(ask(SQLTablesW, nullptr, 0, nullptr, 0, nullptr, 0,
                               Wide("TABLE,VIEW").get(), SQL_NTS))) {
        if (row[1] != "sys" && !equals_ignoring_case(row[1], "information_schema"))
          found.push_back({row[1], row[2], usual.empty() || row[1] == usual ? "1" : "0"});
      }
    } else if (listing == Listing::kColumns) {
      // The names are taken for patterns here.
      for (auto& row : TRY(ask(SQLColumnsW, nullptr, 0, owner.or_null(), SQL_NTS, name.get(),
                               SQL_NTS, nullptr, 0))) {
        if (row[2] == table && row[1] == schema) found.push_back(describe_column(row));
      }
    } else if (listing == Listing::kIndexes) {
      for (auto& row :
           TRY(ask(SQLPrimaryKeysW, nullptr, 0, owner.or_null(), SQL_NTS, name.get(), SQL_NTS)))
        found.push_back({"", "2", row[3]});
      for (auto& row : TRY(ask(SQLStatisticsW, nullptr, 0, owner.or_null(), SQL_NTS, name.get(),
                               SQL_NTS, SQL_INDEX_ALL, SQL_QUICK))) {
        if (!row[5].empty()) found.push_back({row[5], row[3] == "0" ? "1" : "0", row[8]});
      }
    } else {
      for (auto& row : TRY(ask(SQLForeignKeysW, nullptr, 0, nullptr, 0, nullptr, 0, nullptr, 0,
                               owner.or_null(), SQL_NTS, name.get(), SQL_NTS)))
        found.push_back({row[11], row[7], row[2], row[3]});
      std::ranges::stable_sort(found, {}, [](const auto& row) { return row[0]; });
    }
    return found;
  }

  Result<void> start(const Statement& statement) override {
    const std::vector<Cell>& cells = statement.values();
    if (cells.empty()) return run(SQLExecDirectW, Wide(statement.text()).get(), SQL_NTS);
    TRY(prepare(statement.text()));
    arena_.reset();
    std::vector<SQLLEN> sizes(cells.size());
    for (size_t i = 0; i < cells.size(); ++i) {
      const bool binary = cells[i].kind == CellKind::kBinary;
      std::string_view value = text_for_database(cells[i], arena_);
      if (!binary && value.find('\0') != std::string_view::npos)
        return Error::bad_record("a text that goes through ODBC cannot hold the character NUL");
      if (!binary) {
        Wide wide(value);
        auto* units = arena_.allocate_array<SQLWCHAR>(wide.bytes() / 2 + 1);
        value = {static_cast<char*>(std::memcpy(units, wide.get(), wide.bytes() + 2)),
                 static_cast<size_t>(wide.bytes())};
      }
      sizes[i] = cells[i].has_value() ? std::ssize(value) : SQL_NULL_DATA;
      const SQLULEN declared = value.size() > 8000 && dialect_.family == Family::kSqlServer
                                   ? 0
                                   : std::max<size_t>(value.size() / (binary ? 1 : 2), 1);
      TRY(check_statement(
          SQLBindParameter(current_, i + 1, SQL_PARAM_INPUT, binary ? SQL_C_BINARY : SQL_C_WCHAR,
                           binary ? SQL_VARBINARY : SQL_WVARCHAR, declared, 0,
                           const_cast<char*>(value.data()), std::ssize(value), &sizes[i])));
    }
    return describe_result(SQLExecute(current_));
  }

  Result<bool> next(std::vector<Cell>& row) override {
    const SQLRETURN outcome = columns_.empty() ? SQL_NO_DATA : SQLFetch(current_);
    TRY(check_statement(outcome));
    if (outcome == SQL_NO_DATA) {
      SQLFreeStmt(current_, SQL_CLOSE);
      return false;
    }
    arena_.reset();
    row.resize(columns_.size());
    for (size_t i = 0; i < row.size(); ++i) row[i] = TRY(read_cell(i));
    return true;
  }

  std::vector<Column> columns() const override { return columns_; }
  int64_t rows_changed() const override { return changed_; }

  Result<void> begin() override {
    TRY(set_autocommit(SQL_AUTOCOMMIT_OFF));
    if (dialect_.family == Family::kPostgres) TRY(execute("SET CONSTRAINTS ALL IMMEDIATE"));
    return {};
  }
  Result<void> commit() override {
    TRY(check_connection(SQLEndTran(SQL_HANDLE_DBC, connection_.get(), SQL_COMMIT)));
    return set_autocommit(SQL_AUTOCOMMIT_ON);
  }

 private:
  Result<void> check_connection(SQLRETURN outcome) const {
    return check(outcome, SQL_HANDLE_DBC, connection_.get());
  }
  Result<void> check_statement(SQLRETURN outcome) const {
    Result<void> checked = check(outcome, SQL_HANDLE_STMT, current_);
    SQLUINTEGER dead = SQL_CD_FALSE;
    if (!checked) SQLGetConnectAttr(connection_.get(), SQL_ATTR_CONNECTION_DEAD, &dead, 0, nullptr);
    return dead == SQL_CD_TRUE ? checked.error().as(Error::Kind::kTransient) : checked;
  }
  Result<void> set_autocommit(uintptr_t mode) {
    return check_connection(SQLSetConnectAttr(connection_.get(), SQL_ATTR_AUTOCOMMIT,
                                              reinterpret_cast<void*>(mode), 0));
  }

  std::string info(SQLUSMALLINT what) const {
    std::array<SQLWCHAR, 256> text{};
    SQLGetInfoW(connection_.get(), what, text.data(), sizeof(text) - sizeof(SQLWCHAR), nullptr);
    return narrow(text.data(), std::ranges::find(text, 0) - text.begin());
  }

  Result<std::string> usual_schema() {
    const char* query = dialect_.family == Family::kPostgres    ? "SELECT current_schema()"
                        : dialect_.family == Family::kSqlServer ? "SELECT schema_name()"
                                                                : nullptr;
    return query != nullptr ? TRY(texts(sql(query)))[0][0] : "";
  }

  // From a row of SQLColumns.
  std::vector<std::string> describe_column(const std::vector<std::string>& row) const {
    const v1::ValueType type = type_of(parse_integer<int>(row[4]).value_or(0));
    // PostgreSQL's driver reports a made-up scale for a number that has none.
    const bool has_modifier = dialect_.family == Family::kPostgres && row.size() > 24;
    const int modifier = has_modifier ? parse_integer<int>(row[24]).value_or(-1) : -1;
    const bool has_scale =
        type == v1::DATETIME || (type == v1::DECIMAL && (!has_modifier || modifier >= 0));
    const bool generated =
        row[5].find("identity") != std::string::npos ||
        row[5].find("serial") != std::string::npos ||
        (dialect_.family == Family::kPostgres && row.size() > 20 && row[20] == "1");
    const char* comparison = type == v1::INTEGER ? "1" : row[5] == "citext" ? "2" : "0";
    const std::string name = type == v1::BOOLEAN  ? "boolean"
                             : type == v1::BINARY ? "binary"
                                                  : with_precision(row[5], modifier);
    return {row[3],
            name,
            has_scale ? row[8] : "",
            row[10] == "0" ? "0" : "1",
            generated || !row[12].empty() ? "1" : "0",
            comparison};
  }

  Result<void> run(auto function, auto... arguments) {
    if (!direct_) direct_ = allocate<SQL_HANDLE_STMT>(connection_.get());
    current_ = direct_.get();
    SQLFreeStmt(current_, SQL_CLOSE);
    return describe_result(function(current_, arguments...));
  }
  Result<Texts> ask(auto function, auto... arguments) {
    TRY(run(function, arguments...));
    return read_texts();
  }

  Result<void> prepare(const std::string& text) {
    if (prepared_.size() >= kMostPrepared) prepared_.clear();
    const auto [entry, added] = prepared_.try_emplace(text);
    if (added) entry->second = allocate<SQL_HANDLE_STMT>(connection_.get());
    current_ = entry->second.get();
    Result<void> outcome =
        added ? check_statement(SQLPrepareW(current_, Wide(text).get(), SQL_NTS)) : Result<void>();
    if (!outcome) prepared_.erase(entry);
    return outcome;
  }

  Result<void> describe_result(SQLRETURN outcome) {
    columns_.clear();
    TRY(check_statement(outcome));
    SQLSMALLINT count = 0;
    SQLRowCount(current_, &changed_);
    SQLNumResultCols(current_, &count);
    for (SQLUSMALLINT column = 1; column <= count; ++column) {
      std::array<SQLWCHAR, 256> name{};
      SQLSMALLINT size = 0;
      SQLSMALLINT type = 0;
      TRY(check_statement(SQLDescribeColW(current_, column, name.data(), name.size(), &size, &type,
                                          nullptr, nullptr, nullptr)));
      columns_.push_back(
          {narrow(name.data(), std::min<size_t>(size, name.size() - 1)), type_of(type)});
    }
    return {};
  }

  Result<Cell> read_cell(size_t column) {
    const v1::ValueType type = columns_[column].type;
    const SQLLEN terminator = type == v1::BINARY ? 0 : sizeof(SQLWCHAR);
    buffer_.clear();
    for (SQLLEN room = 512, size = 0;; room *= 2) {
      char* to = buffer_.room(room + terminator);
      TRY(check_statement(SQLGetData(current_, column + 1,
                                     type == v1::BINARY ? SQL_C_BINARY : SQL_C_WCHAR, to,
                                     room + terminator, &size)));
      if (size == SQL_NULL_DATA) return Cell::null();
      const bool complete = size != SQL_NO_TOTAL && size <= room;
      buffer_.commit(to + (complete ? size : room));
      if (complete) break;
    }
    return cell_from_text(type == v1::BINARY
                              ? buffer_.view()
                              : arena_.copy(narrow(buffer_.data(), buffer_.size() / 2)),
                          type, arena_);
  }

  Dialect dialect_{Family::kOther, true};
  Handle<SQL_HANDLE_ENV> environment_ = allocate<SQL_HANDLE_ENV>(nullptr);
  Handle<SQL_HANDLE_DBC> connection_;
  Handle<SQL_HANDLE_STMT> direct_;
  std::map<std::string, Handle<SQL_HANDLE_STMT>> prepared_;
  void* current_ = nullptr;
  std::vector<Column> columns_;
  SQLLEN changed_ = 0;
  ByteBuffer buffer_;
  Arena arena_;
};

}  // namespace

Result<std::unique_ptr<Session>> connect_odbc(const std::string& connection_string) {
  auto session = std::make_unique<OdbcSession>();
  TRY(session->open(connection_string));
  return session;
}

}  // namespace penstock::connectors
