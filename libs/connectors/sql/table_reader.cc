#include "base/text.h"
#include "connectors/sql/catalog.h"
#include "connectors/sql/incremental.h"
#include "connectors/sql/sql.h"
#include "record/packed.h"

namespace penstock::connectors::sql {
namespace {

constexpr size_t kMostParentsAtOnce = 256;

// Streams one input's rows. A table with a primary key is read in its order, so a later epoch can
// go on after any row.
class TableReader final : public Source {
 public:
  TableReader(const v1::Plan& plan, v1::Position from)
      : plan_(plan),
        settings_(plan.connection().source()),
        input_(plan.inputs(from.input())),
        at_(std::move(from)) {}

  Result<void> open() {
    session_ = TRY(connect(plan_, input_.system()));
    if (!input_.children().empty()) child_session_ = TRY(connect(plan_, input_.system()));
    const std::vector<std::string> names = column_names(table());
    for (int i = 0; i < input_.columns_size() - input_.children_size(); ++i)
      selected_.push_back(
          static_cast<int>(std::ranges::find(names, input_.columns(i)) - names.begin()));
    for (const std::string& name : table().primary_key()) key_.push_back(place_of(name));
    if (settings_.has_incremental())
      incremental_ = TRY(Incremental::start(*session_, settings_.incremental(), input_, selected_,
                                            settings_.limit() > 0));
    resumes_ = !key_.empty() && !incremental_ && std::ranges::all_of(key_, [&](size_t place) {
      const v1::Table::Column& column = table().columns(selected_[place]);
      // Other types, such as floats and enums, may not compare as they print and sort.
      const std::string type = ascii_lower(column.type_name());
      return column.comparison() != v1::Table::Column::UNKNOWN || type == "uuid" ||
             type == "text" || type.starts_with("varchar") || type == "nvarchar";
    });
    resume_key_ = at_.key();
    select_ = build_select();
    return session_->start(*select_);
  }

  Result<void> read(size_t bytes, v1::Chunk& chunk) override {
    *chunk.mutable_start() = at_;
    packed_.clear();
    size_t count = 0;
    size_t last_start = 0;
    bool more = true;
    while (packed_.size() < bytes && (!child_session_ || count < kMostParentsAtOnce) &&
           !at_limit(count) && (more = TRY(session_->next(row_)))) {
      if (incremental_ && !incremental_->is_new(row_)) continue;
      last_start = packed_.size();
      for (size_t i = 0; i < selected_.size(); ++i) record::pack(row_[i], packed_);
      if (packed_.size() - last_start > formats::kMaxRecordBytes) return too_long(count);
      ++count;
    }
    if (resumes_ && count > 0)
      at_.set_key(key_of(record::unpack_all(packed_.view().substr(last_start)), key_));
    if (child_session_ && count > 0) TRY(attach_children());
    chunk.set_data(packed_.data(), packed_.size());
    chunk.set_last(!more || at_limit(count));
    // SQLite lets a primary key be null, and nothing compares as greater than that.
    chunk.set_unrepeatable(!resumes_ ||
                           !std::ranges::all_of(record::unpack_all(at_.key()), &Cell::has_value));
    if (chunk.last() && incremental_) *chunk.mutable_cursor() = incremental_->finish(!more);
    at_.set_rows(at_.rows() + static_cast<int64_t>(count));
    *chunk.mutable_end() = at_;
    return {};
  }

 private:
  const v1::Table& table() const { return input_.table(); }
  std::string quote(const std::string& name) const { return session_->dialect().quote(name); }
  size_t place_of(const std::string& name) const {
    return std::ranges::find(input_.columns(), name) - input_.columns().begin();
  }
  bool at_limit(size_t more) const {
    return settings_.limit() > 0 && at_.rows() + static_cast<int64_t>(more) >= settings_.limit();
  }
  Error too_long(size_t before) const {
    return Error::fatal("record {} is longer than {} MiB", at_.rows() + before + 1,
                        formats::kMaxRecordBytes >> 20);
  }

  static std::string key_of(std::span<const Cell> row, const std::vector<size_t>& places) {
    ByteBuffer key;
    for (const size_t place : places) record::pack(row[place], key);
    return std::string(key.view());
  }

  Statement build_select() {
    // A query on its own runs as it is, as some databases drop the order of one that is wrapped.
    if (settings_.sql().has_query() && !incremental_) return session_->sql(settings_.sql().query());
    Statement select = session_->sql("SELECT ");
    for (const int& column : selected_)
      select << (&column == selected_.data() ? "" : ", ") << quote(table().columns(column).name());
    if (incremental_) incremental_->add_window_flag(select);
    select << " FROM " << table().sql_name() << " WHERE 1 = 1";
    if (incremental_) incremental_->add_condition(select);
    if (input_.has_from_key())
      select << fmt::format(" AND {} >= {}", quote(table().primary_key(0)), input_.from_key());
    if (input_.has_to_key())
      select << fmt::format(" AND {} < {}", quote(table().primary_key(0)), input_.to_key());
    const std::vector<Cell> after = record::unpack_all(resume_key_);
    for (size_t i = 0; i < after.size(); ++i) {
      const std::string name = quote(table().primary_key(static_cast<int>(i)));
      select << " AND " << name << " >= " << after[i] << " AND (" << name << " > " << after[i]
             << (i + 1 < after.size() ? " OR 1 = 1" : std::string(after.size(), ')'));
    }
    const char* joint = " ORDER BY ";
    if (incremental_) select << std::exchange(joint, ", ") << incremental_->column();
    for (const std::string& name : table().primary_key()) {
      if (!incremental_ || quote(name) != incremental_->column())
        select << std::exchange(joint, ", ") << quote(name);
    }
    if (settings_.limit() > 0 && !incremental_ && session_->dialect().family <= Family::kSqlite)
      select << fmt::format(" LIMIT {}", std::max<int64_t>(settings_.limit() - at_.rows(), 0));
    return select;
  }

  // The join lets the database match the keys, and gives them in the parent's spelling.
  Result<std::unordered_map<std::string, ByteBuffer>> read_children(
      const v1::Child& child, std::span<const Cell> parents, const std::vector<size_t>& places) {
    const v1::Table::Reference& reference = child.reference();
    Statement select = child_session_->sql("SELECT ");
    for (const std::string& name : reference.table_columns()) select << "p." << quote(name) << ", ";
    for (const auto& column : child.table().columns())
      select << (&column == &child.table().columns(0) ? "c." : ", c.") << quote(column.name());
    select << " FROM " << child.table().sql_name() << " c JOIN " << table().sql_name()
           << " p ON 1 = 1";
    for (int i = 0; i < reference.columns_size(); ++i)
      select << " AND c." << quote(reference.columns(i)) << " = p."
             << quote(reference.table_columns(i));
    select << " WHERE "
           << (places.size() == 1 ? "p." + quote(reference.table_columns(0)) + " IN (" : "(");
    for (size_t start = 0; start < parents.size(); start += selected_.size()) {
      select << (start == 0 ? "" : places.size() == 1 ? ", " : " OR ");
      for (size_t i = 0; i < places.size(); ++i) {
        if (places.size() > 1)
          select << (i > 0 ? " AND p." : "p.")
                 << quote(reference.table_columns(static_cast<int>(i))) << " = ";
        select << parents[start + places[i]];
      }
    }
    select << ")";
    for (const char* joint = " ORDER BY c."; const std::string& name : child.table().primary_key())
      select << std::exchange(joint, ", c.") << quote(name);
    std::unordered_map<std::string, ByteBuffer> found;
    TRY(child_session_->each_row(select, [&](std::span<const Cell> row) {
      ByteBuffer& rows = found[record::pack_all(row.first(places.size()))];
      for (const Cell cell : row.subspan(places.size())) {
        if (rows.size() <= formats::kMaxRecordBytes) record::pack(cell, rows);
      }
    }));
    return found;
  }

  Result<void> attach_children() {
    const ByteBuffer plain = std::exchange(packed_, {});
    const std::vector<Cell> parents = record::unpack_all(plain.view());
    std::vector<std::vector<size_t>> places;
    std::vector<std::unordered_map<std::string, ByteBuffer>> children;
    for (const v1::Child& child : input_.children()) {
      places.emplace_back();
      for (const std::string& name : child.reference().table_columns())
        places.back().push_back(place_of(name));
      children.push_back(TRY_WITHIN(read_children(child, parents, places.back()), "entity {}",
                                    cite(child.name())));
    }
    ByteBuffer nested;
    for (size_t start = 0; start < parents.size(); start += selected_.size()) {
      const auto parent = std::span(parents).subspan(start, selected_.size());
      for (const Cell cell : parent) record::pack(cell, packed_);
      for (size_t i = 0; i < children.size(); ++i) {
        nested.clear();
        record::NestedRows::pack_names(column_names(input_.children(static_cast<int>(i)).table()),
                                       nested);
        nested.append(children[i][key_of(parent, places[i])].view());
        if (nested.size() > formats::kMaxRecordBytes) return too_long(start / selected_.size());
        record::pack(Cell::of(nested.view(), CellKind::kRows), packed_);
      }
    }
    return {};
  }

  const v1::Plan& plan_;
  const v1::SourceSettings& settings_;
  const v1::Input& input_;
  v1::Position at_;
  std::vector<int> selected_;  // Columns of the table.
  std::vector<size_t> key_;    // Places in a row.
  bool resumes_ = false;
  std::string resume_key_;
  std::optional<Incremental> incremental_;
  std::optional<Statement> select_;
  std::unique_ptr<Session> session_;
  std::unique_ptr<Session> child_session_;
  std::vector<Cell> row_;
  ByteBuffer packed_;
};

// Reads a source to its end before it gives the first chunk.
class Spool final : public Source {
 public:
  explicit Spool(std::unique_ptr<Source> source) : source_(std::move(source)) {}

  Result<void> read(size_t bytes, v1::Chunk& chunk) override {
    if (source_) TRY(fill(bytes));
    std::string stored(sizes_.at(next_++), '\0');
    TRY(file_->read(stored.data(), stored.size()));
    return chunk.ParseFromString(stored) ? Result<void>()
                                         : Error::fatal("a temporary file is damaged");
  }

 private:
  Result<void> fill(size_t bytes) {
    file_ = TRY(File::temporary());
    for (v1::Chunk chunk; !chunk.last();) {
      chunk.Clear();
      TRY(source_->read(bytes, chunk));
      sizes_.push_back(chunk.ByteSizeLong());
      TRY(file_->write(chunk.SerializeAsString()));
    }
    source_.reset();
    return file_->seek(0);
  }

  std::unique_ptr<Source> source_;
  std::optional<File> file_;
  std::vector<size_t> sizes_;
  size_t next_ = 0;
};

}  // namespace

Result<std::unique_ptr<Source>> open_table_reader(const v1::Plan& plan, const v1::Position& from) {
  auto reader = std::make_unique<TableReader>(plan, from);
  TRY(reader->open());
  // In one SQLite file, a reader would keep the writer from committing.
  const v1::Input& input = plan.inputs(from.input());
  if (system_named(plan, input.system()).has_sqlite() &&
      input.fingerprint() == plan.target_identity())
    return std::make_unique<Spool>(std::move(reader));
  return reader;
}

}  // namespace penstock::connectors::sql
