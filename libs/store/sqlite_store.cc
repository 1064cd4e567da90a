#include <sys/file.h>

#include <mutex>

#include "base/file.h"
#include "base/identity.h"
#include "sqlite/database.h"
#include "store/store.h"

namespace penstock::store {
namespace {

class FileLock final : public Lock {
 public:
  explicit FileLock(File file) : file_(std::move(file)) {}
  bool is_held() const override { return true; }

 private:
  File file_;
};

// A lock is one byte of one file, so the system releases it the moment that its process dies.
struct flock lock_range(const std::string& name) {
  const auto offset = static_cast<off_t>(std::stoull(fingerprint(name).substr(0, 15), nullptr, 16));
  return {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = offset, .l_len = 1};
}

class SqliteStore final : public Store {
 public:
  SqliteStore(sqlite::Database database, std::string folder)
      : database_(std::move(database)), folder_(std::move(folder)) {}

  Result<Item> get(const std::string& key) override {
    const std::lock_guard lock(mutex_);
    return blame(read(key));
  }

  Result<void> commit(std::span<const Change> changes) override {
    const std::lock_guard lock(mutex_);
    Result<void> outcome = write(changes);
    if (sqlite3_get_autocommit(database_.handle()) == 0) (void)database_.execute("ROLLBACK");
    return blame(std::move(outcome));
  }

  Result<std::vector<Item>> scan(const Scan& scan) override {
    const std::lock_guard lock(mutex_);
    return blame(read_range(scan));
  }

  Result<std::shared_ptr<Lock>> lock(const std::string& name) override {
    File file = TRY(open_locks());
    struct flock range = lock_range(name);
    if (fcntl(file.descriptor(), F_OFD_SETLK, &range) == 0)
      return std::make_shared<FileLock>(std::move(file));
    return errno == EAGAIN || errno == EACCES ? Error::conflict("{} is locked", name)
                                              : Error::system("lock a file in", folder_);
  }

  Result<bool> is_locked(const std::string& name) override {
    const File file = TRY(open_locks());
    struct flock range = lock_range(name);
    if (fcntl(file.descriptor(), F_OFD_GETLK, &range) != 0)
      return Error::system("test a lock in", folder_);
    return range.l_type != F_UNLCK;
  }

  // One process at a time, as SQLite does not wait when two switch a new file to WAL.
  Result<void> set_up() {
    const File turn = TRY(open_locks());
    flock(turn.descriptor(), LOCK_EX);
    const int64_t version = TRY(format_version());
    if (version > kFormatVersion)
      return Error::fatal("it was written by a later version of Penstock");
    TRY(database_.execute("PRAGMA synchronous = FULL"));
    if (version == kFormatVersion) return {};
    return database_.execute(
        fmt::format("PRAGMA journal_mode = WAL; BEGIN;"
                    "CREATE TABLE items (key BLOB PRIMARY KEY, value BLOB NOT NULL, version "
                    "INTEGER NOT NULL, expires INTEGER) WITHOUT ROWID;"
                    "CREATE INDEX expiring ON items (expires) WHERE expires IS NOT NULL;"
                    "PRAGMA user_version = {}; COMMIT",
                    kFormatVersion));
  }

  template <class T>
  Result<T> blame(Result<T> result) const {
    if (result || result.error().kind() == Error::Kind::kConflict) return result;
    return result.error().within("the state in {}", folder_).as(Error::Kind::kFatal);
  }

 private:
  Result<File> open_locks() const { return File::open(folder_ + "/locks", O_RDWR | O_CREAT); }

  Result<int64_t> format_version() {
    sqlite::Query query = TRY(database_.query("PRAGMA user_version"));
    TRY(query.step());
    return query.integer(0);
  }

  Result<Item> read(const std::string& key) {
    sqlite::Query query = TRY(database_.query(
        "SELECT value, version FROM items WHERE key = ? AND (expires IS NULL OR expires > ?)"));
    if (!TRY(query.bind_blob(key).bind(now_millis()).step())) return Item{.key = key};
    return Item{key, std::string(query.bytes(0)), query.integer(1)};
  }

  Result<std::vector<Item>> read_range(const Scan& scan) {
    const std::string low = scan.descending || scan.after.empty() ? scan.prefix : scan.after + '\0';
    const std::string high =
        scan.descending && !scan.after.empty() ? scan.after : scan.prefix + '\xFF';
    sqlite::Query query = TRY(database_.query(
        fmt::format("SELECT key, value, version FROM items WHERE key >= ? AND key < ? AND (expires "
                    "IS NULL OR expires > ?) ORDER BY key {} LIMIT ?",
                    scan.descending ? "DESC" : "")));
    query.bind_blob(low).bind_blob(high).bind(now_millis()).bind(static_cast<int64_t>(scan.limit));
    std::vector<Item> items;
    while (TRY(query.step()))
      items.push_back({std::string(query.bytes(0)), std::string(query.bytes(1)), query.integer(2)});
    return items;
  }

  Result<void> write(std::span<const Change> changes) {
    static const std::string kPut = "REPLACE INTO items VALUES (?, ?, ?, nullif(?, 0))";
    static const std::string kDelete = "DELETE FROM items WHERE key = ?";
    TRY(database_.execute("BEGIN IMMEDIATE"));
    TRY(TRY(database_.query("DELETE FROM items WHERE expires <= ?")).bind(now_millis()).step());
    const int64_t version = new_version();
    for (const Change& change : changes) {
      if (change.expected_version && TRY(read(change.key)).version != *change.expected_version)
        return Error::conflict("{} has changed", change.key);
    }
    for (const Change& change : changes) {
      if (change.only_checks) continue;
      sqlite::Query query = TRY(database_.query(change.value ? kPut : kDelete));
      query.bind_blob(change.key);
      if (change.value) query.bind_blob(*change.value).bind(version).bind(change.expires_millis);
      TRY(query.step());
    }
    return database_.execute("COMMIT");
  }

  std::mutex mutex_;
  sqlite::Database database_;
  std::string folder_;
};

}  // namespace

Result<std::unique_ptr<Store>> open_sqlite_store(const std::string& folder) {
  // Failures hold users' records.
  if (struct stat status{}; stat(folder.c_str(), &status) != 0) {
    TRY(make_folders(folder));
    chmod(folder.c_str(), 0700);
  }
  const std::string path = folder + "/state.sqlite";
  if (struct stat status{}; stat(path.c_str(), &status) != 0)
    TRY(File::open(path, O_WRONLY | O_CREAT, 0600));
  auto store = std::make_unique<SqliteStore>(
      TRY(sqlite::Database::open(path, SQLITE_OPEN_READWRITE)), folder);
  TRY(store->blame(store->set_up()));
  return store;
}

}  // namespace penstock::store
