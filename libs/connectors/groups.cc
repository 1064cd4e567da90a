#include "connectors/groups.h"

#include <numeric>

#include "base/names.h"
#include "record/packed.h"
#include "sqlite/database.h"

namespace penstock::connectors {
namespace {

using record::Cell;

// SQLite does the spilling: a database with no name lives in its cache, and beyond that in a file
// that goes with it. Neighbours with one key are stored together.
class Groups final : public Source {
 public:
  Groups(std::unique_ptr<Source> flat, std::shared_ptr<const v1::Input> flat_input,
         const v1::Input& grouped, v1::Position from)
      : input_(std::move(flat_input)),
        flat_(std::move(flat)),
        at_(std::move(from)),
        names_(input_->columns().begin(), input_->columns().end()) {
    for (const std::string& name : grouped.children(0).reference().columns())
      key_columns_.push_back(std::ranges::find(names_, name) - names_.begin());
  }

  Result<void> read(size_t bytes, v1::Chunk& chunk) override {
    if (flat_) TRY(collect(bytes));
    *chunk.mutable_start() = at_;
    ByteBuffer packed;
    for (; has_row_ && packed.size() < bytes; at_.set_offset(at_.offset() + 1))
      TRY(pack_group(packed));
    at_.set_rows(at_.rows() + at_.offset() - chunk.start().offset());
    chunk.set_data(packed.data(), packed.size());
    chunk.set_last(!has_row_);
    chunk.set_share_read(static_cast<double>(at_.offset()) /
                         static_cast<double>(std::max<int64_t>(groups_, 1)));
    *chunk.mutable_end() = at_;
    return {};
  }

 private:
  static Error too_long() {
    return Error::fatal("the rows of one group are longer than {} MiB",
                        formats::kMaxRecordBytes >> 20);
  }

  Result<void> collect(size_t bytes) {
    database_ = TRY(sqlite::Database::open("", SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE));
    TRY(database_->execute(
        "PRAGMA journal_mode = OFF; PRAGMA cache_size = -16384; CREATE TABLE keys (key BLOB "
        "PRIMARY KEY, number) WITHOUT ROWID; CREATE TABLE runs (number, rows); BEGIN"));
    const auto decoder = make_decoder(*input_);
    for (v1::Chunk chunk; !chunk.last();) {
      chunk.Clear();
      TRY(flat_->read(bytes, chunk));
      decoder->start(chunk.data(), chunk.start().line());
      TRY(add_rows(*decoder));
    }
    TRY(store_run());
    flat_.reset();
    ordered_ = TRY(database_->query(
        is_sorted_ ? "SELECT number, rows FROM runs WHERE number >= ? ORDER BY rowid"
                   : "SELECT number, rows FROM runs WHERE number >= ? ORDER BY number, rowid"));
    has_row_ = TRY(ordered_->bind(at_.offset()).step());
    return {};
  }

  Result<void> add_rows(formats::Decoder& decoder) {
    std::vector<int> all(names_.size());
    std::iota(all.begin(), all.end(), 0);
    ByteBuffer key;
    for (formats::Slice slice; TRY(decoder.next(all, slice));) {
      // Leaving it out would make some parent look complete.
      if (!slice.malformed.empty())
        return Error::fatal("line {}: {}, so its group is unknown",
                            decoder.line_of(slice.malformed[0].position),
                            slice.malformed[0].reason);
      for (uint32_t position = 0; position < slice.table.rows(); ++position) {
        key.clear();
        for (const size_t column : key_columns_)
          record::pack(Cell::of(trim(slice.table.column(column)[position].text())), key);
        if (key.view() != run_key_) TRY(store_run());
        run_key_ = key.view();
        if (key.size() == key_columns_.size() * sizeof(uint32_t))
          return Error::fatal(
              "line {}: the fields of `group.by` are blank, so its group is unknown",
              decoder.line_of(position));
        for (const int column : all) record::pack(slice.table.column(column)[position], run_);
        if (run_.size() > formats::kMaxRecordBytes) return too_long();
      }
    }
    return {};
  }

  Result<void> store_run() {
    if (run_.size() == 0) return {};
    TRY(TRY(database_->query("INSERT OR IGNORE INTO keys VALUES (?, ?)"))
            .bind_blob(run_key_)
            .bind(groups_)
            .step());
    if (sqlite3_changes(database_->handle()) > 0) {
      TRY(TRY(database_->query("INSERT INTO runs VALUES (?, ?)"))
              .bind(groups_++)
              .bind_blob(run_.view())
              .step());
    } else {
      is_sorted_ = false;
      TRY(TRY(database_->query("INSERT INTO runs SELECT number, ? FROM keys WHERE key = ?"))
              .bind_blob(run_.view())
              .bind_blob(run_key_)
              .step());
    }
    run_.clear();
    return {};
  }

  // The parent has the cells of its first row.
  Result<void> pack_group(ByteBuffer& out) {
    run_.clear();
    record::NestedRows::pack_names(names_, run_);
    const char* first = ordered_->bytes(1).data();
    for (size_t i = 0; i < names_.size(); ++i) record::pack(record::unpack(first), out);
    for (; has_row_ && ordered_->integer(0) == at_.offset(); has_row_ = TRY(ordered_->step())) {
      run_.append(ordered_->bytes(1));
      if (run_.size() > formats::kMaxRecordBytes) return too_long();
    }
    record::pack(Cell::of(run_.view(), record::CellKind::kRows), out);
    return {};
  }

  const std::shared_ptr<const v1::Input> input_;
  std::unique_ptr<Source> flat_;
  v1::Position at_;
  const std::vector<std::string> names_;
  std::vector<size_t> key_columns_;
  std::optional<sqlite::Database> database_;
  std::optional<sqlite::Query> ordered_;
  std::string run_key_;
  ByteBuffer run_;
  int64_t groups_ = 0;
  bool is_sorted_ = true;
  bool has_row_ = false;
};

}  // namespace

Result<void> describe_groups(const v1::Group& group, v1::Input& input) {
  const std::vector<std::string> names(input.columns().begin(), input.columns().end());
  const NameIndex index(names);
  if (!index.find(group.as()).empty())
    return Error::fatal("`group.as` cannot be {}, which is a column", cite(group.as()));
  v1::Child& child = *input.add_children();
  child.set_name(group.as());
  for (const std::string& name : names) child.mutable_table()->add_columns()->set_name(name);
  for (const std::string& name : group.by()) {
    if (index.find(name).size() != 1)
      return Error::fatal("`group.by` needs one column {}", cite(name))
          .hint("the columns are " + list_names(names));
    child.mutable_reference()->add_columns(names[index.find(name)[0]]);
    child.mutable_reference()->add_table_columns(names[index.find(name)[0]]);
  }
  input.add_columns(group.as());
  input.set_grouped(true);
  return {};
}

v1::Input flat_input_of(v1::Input grouped) {
  grouped.mutable_columns()->RemoveLast();
  grouped.clear_children();
  grouped.clear_grouped();
  return grouped;
}

std::unique_ptr<Source> group_rows(std::unique_ptr<Source> flat,
                                   std::shared_ptr<const v1::Input> flat_input,
                                   const v1::Input& grouped, const v1::Position& from) {
  return std::make_unique<Groups>(std::move(flat), std::move(flat_input), grouped, from);
}

}  // namespace penstock::connectors
