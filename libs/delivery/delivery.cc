#include "delivery/delivery.h"

#include "base/text.h"
#include "record/packed.h"

namespace penstock::delivery {
namespace {

bool is_blank(Cell cell) { return trim(cell.text()).empty(); }

int64_t settled(const v1::Counters& c) {
  return c.inserted() + c.updated() + c.deleted() + c.unchanged() + c.merged() + c.skipped() +
         c.rejected();
}

}  // namespace

Delivery::Delivery(const v1::Plan& plan, const std::vector<Shape>& shapes, Destination& destination,
                   Watchlist& watchlist, Settings settings)
    : plan_(plan),
      destination_(destination),
      watchlist_(watchlist),
      settings_(std::move(settings)),
      aborts_(plan.connection().on_error() == v1::Connection::ABORT) {
  // A deletion may cascade to any table, and other parts write the same ones.
  const bool undisturbed = !settings_.record_by_record && plan.connection().parallel() <= 1 &&
                           std::ranges::count(shapes, v1::Section::DELETE, &Shape::action) == 0;
  for (int i = 0; i < std::ssize(shapes); ++i)
    sections_.push_back(
        {shapes[i], Writer(shapes[i], plan.outputs(i), destination, i, undisturbed)});
}

Result<void> Delivery::write(v1::Batch& batch) {
  if (batch.sections().empty()) return {};
  work_.arena.reset();
  unpack(batch);
  applied_ = aborts_ ? 0 : batch.read();
  const v1::BatchSettings& wanted = plan_.connection().batch();
  const auto records = static_cast<uint32_t>(batch.read());
  const uint32_t step = settings_.record_by_record || (wanted.has_enabled() && !wanted.enabled())
                            ? 1
                        : wanted.rows() > 0 ? wanted.rows()
                                            : records;
  const int failures_before = batch.failures_size();
  for (uint32_t from = 0; from < records && (!aborts_ || batch.failures_size() == failures_before);
       from += step) {
    const uint32_t to = std::min(from + step, records);
    TRY(aborts_ ? apply_or_abort(from, to) : apply(from, to));
  }
  // What an abort has left undone.
  for (int i = 0; i < batch.sections_size(); ++i)
    counters(i).set_skipped(counters(i).skipped() + counters(i).processed() - settled(counters(i)));
  complete_failures();
  return {};
}

void Delivery::unpack(v1::Batch& batch) {
  batch_ = &batch;
  for (int index = 0; index < batch.sections_size(); ++index) {
    Section& section = sections_[index];
    section.cells.resize(batch.sections(index).records_size() * section.shape.width);
    section.rows.resize(batch.sections(index).records_size());
    section.results.resize(batch.read());
    section.rejected.resize(batch.read());
    section.failed_keys.clear();
  }
  restore(0, batch.read());
}

// Puts those records back as the transformer sent them.
void Delivery::restore(uint32_t from, uint32_t to) {
  for (int index = 0; index < batch_->sections_size(); ++index) {
    const v1::SectionRows& given = batch_->sections(index);
    Section& section = sections_[index];
    const char* next = given.data().data();
    for (int i = 0; i < given.records_size() && given.records(i) < to; ++i) {
      Cell* cells = &section.cells[i * section.shape.width];
      const bool wanted = given.records(i) >= from;
      for (size_t column = 0; column < section.shape.width; ++column) {
        if (const Cell cell = record::unpack(next); wanted) cells[column] = cell;
      }
      if (wanted)
        section.rows[i] = {cells, given.records(i), static_cast<v1::RowRole>(given.roles()[i])};
    }
    std::fill(section.results.begin() + from, section.results.begin() + to, nullptr);
    std::fill(section.rejected.begin() + from, section.rejected.begin() + to, false);
  }
}

Result<void> Delivery::apply(uint32_t from, uint32_t to) {
  for (int index = 0; index < std::ssize(sections_); ++index) {
    TRY_WITHIN(apply_section(index, from, to), "section {}", cite(sections_[index].shape.name));
  }
  return {};
}

// Keeps exactly the records before the first that fails, in every section.
Result<void> Delivery::apply_or_abort(uint32_t from, uint32_t to) {
  const int failures_before = batch_->failures_size();
  std::vector<v1::Counters> before;
  for (const v1::SectionRows& rows : batch_->sections()) before.push_back(rows.counters());
  TRY(destination_.begin_attempt());
  TRY(apply(from, to));
  const bool failed = batch_->failures_size() > failures_before;
  TRY(destination_.end_attempt(!failed));
  applied_ = failed ? from : to;
  if (!failed) return {};

  for (int i = 0; i < std::ssize(before); ++i) {
    const int64_t rejected = counters(i).rejected();
    counters(i) = before[i];
    if (to - from == 1) counters(i).set_rejected(rejected);
    sections_[i].writer.forget();
    sections_[i].results[from] = nullptr;
  }
  if (to - from == 1) return {};
  batch_->mutable_failures()->DeleteSubrange(failures_before,
                                             batch_->failures_size() - failures_before);
  restore(from, to);
  const uint32_t middle = from + (to - from) / 2;
  TRY(apply_or_abort(from, middle));
  return batch_->failures_size() > failures_before ? Result<void>() : apply_or_abort(middle, to);
}

Result<void> Delivery::apply_section(int index, uint32_t from, uint32_t to) {
  Section& section = sections_[index];
  const auto first = std::ranges::lower_bound(section.rows, from, {}, &Row::record);
  const std::span rows(first,
                       std::ranges::lower_bound(first, section.rows.end(), to, {}, &Row::record));
  for (const Row& row : rows) {
    if (row.role == v1::REJECTED) section.rejected[row.record] = true;
  }
  follow_links(index, rows);
  TRY(run_late_steps(index, rows));
  items_.clear();
  for (Row& row : rows) {
    if (row.role == v1::TO_WRITE && TRY(admit(index, row)))
      items_.push_back({row.cells, row.record});
  }
  // One bad child rejects the others.
  if (section.shape.of_children) {
    counters(index).set_rejected(counters(index).rejected() +
                                 static_cast<int64_t>(std::erase_if(items_, [&](const Item& item) {
                                   return section.rejected[item.record];
                                 })));
  }
  TRY(section.writer.write(items_, work_.arena));
  for (const Item& item : items_) count(index, item);
  for (const Row& row : rows) {
    const bool may_have_failed =
        section.rejected[row.record] || plan_.connection().on_error() == v1::Connection::CONTINUE;
    if (may_have_failed && section.shape.is_keyed() && section.shape.has_key(row.cells)) {
      section.failed_keys.emplace(row.record, row.cells);
    }
  }
  return section.shape.mirrors ? note_presence(index, rows) : Result<void>();
}

// The transformer leaves null in such a column, or unset if the field's `when` is false.
void Delivery::follow_links(int index, std::span<Row> rows) {
  for (const Shape::Link& link : sections_[index].shape.links) {
    const Section& earlier = sections_[link.section];
    const std::string name = earlier.shape.name + "." + earlier.shape.results[link.result];
    for (Row& row : rows) {
      Cell& cell = row.cells[link.column];
      if (std::exchange(cell, Cell()).kind == CellKind::kUnset) continue;
      if (const Cell* results = earlier.results[row.record]) {
        cell = results[link.result];
      } else if (earlier.rejected[row.record]) {
        reject(index, row, link.column,
               fmt::format("it needs {}, and that section rejected the record", name));
      } else if (!batch_->chunk().retries().empty()) {
        const auto& kept = batch_->chunk().retries(static_cast<int>(row.record)).results();
        if (kept.contains(name)) {
          cell = record::unpack_all(kept.at(name))[0];
        } else if (!kept.empty()) {
          reject(index, row, link.column,
                 fmt::format("it needs {}, which the first run did not keep", name));
        }
      }
    }
  }
}

Result<void> Delivery::run_late_steps(int index, std::span<Row> rows) {
  std::vector<Cell> cells;
  std::vector<uint32_t> positions;
  for (const auto& [column, steps] : settings_.late[index]) {
    cells.clear();
    positions.clear();
    for (const Row& row : rows) {
      positions.push_back(cells.size());
      cells.push_back(row.cells[column]);
    }
    for (const mapping::StepPointer& step : steps)
      step->apply(positions, cells.data(), cells.data(), work_);
    if (work_.fault) return *std::exchange(work_.fault, std::nullopt);
    for (size_t i = 0; i < rows.size(); ++i) rows[i].cells[column] = cells[i];
    for (auto& [position, reason] : work_.problems)
      reject(index, rows[position], column, std::move(reason));
    work_.problems.clear();
  }
  return {};
}

Result<bool> Delivery::admit(int index, Row& row) {
  Section& section = sections_[index];
  const Shape& shape = section.shape;
  for (const int column : shape.key) {
    if (!is_blank(row.cells[column])) continue;
    row.cells[column] = {};
    if (!shape.inserts_blank_keys) reject(index, row, column, "the key is blank");
  }
  if (row.role != v1::TO_WRITE) return false;
  if (batch_->chunk().retries().empty() || !shape.is_keyed() || !shape.has_key(row.cells))
    return true;

  const v1::Retry& retry = batch_->chunk().retries(static_cast<int>(row.record));
  const bool was_deleted =
      watchlist_.written_after(section.writer.hash_deletion(row.cells), retry.origin());
  if (was_deleted ||
      watchlist_.written_after(section.writer.hash_write(row.cells), retry.origin())) {
    // Sections that depend on it still need what the row holds now.
    if (was_deleted || shape.results.empty() || shape.action == v1::Section::DELETE) {
      counters(index).set_skipped(counters(index).skipped() + 1);
      return false;
    }
    for (int column = 0; column < static_cast<int>(shape.width); ++column) {
      if (std::ranges::count(shape.key, column) == 0) row.cells[column] = {};
    }
  } else if ((plan_.connection().sections(index).has_missing() ||
              !plan_.connection().sections(index).replace_within().empty()) &&
             retry.origin().substr(0, retry.origin().find_first_of("./")) < plan_.newest_run()) {
    reject(index, row, -1,
           "a later run mirrors the source, which may no longer have this row; discard the "
           "failure, or run the connection again");
  } else if ((retry.may_be_stale() ||
              watchlist_.written_after(section.writer.hash_loosely(row.cells), retry.origin())) &&
             TRY(destination_.object(index).has(row.cells))) {
    reject(index, row, -1,
           "newer work may have written this row, so it is left alone; discard the failure, or "
           "send the record again from the source");
  }
  return row.role == v1::TO_WRITE;
}

void Delivery::count(int index, const Item& item) {
  Section& section = sections_[index];
  v1::Counters& counted = counters(index);
  if (!item.outcome || item.outcome == Outcome::kNoMatch) {
    Row row{item.cells, item.record, v1::TO_WRITE};
    return reject(index, row, -1,
                  item.outcome ? "no row has this key, so there is nothing to update"
                               : std::string(item.reason));
  }
  section.results[item.record] = item.results;
  if (item.merged) {
    counted.set_merged(counted.merged() + 1);
  } else if (item.outcome == Outcome::kInserted) {
    counted.set_inserted(counted.inserted() + 1);
  } else if (item.outcome == Outcome::kUpdated) {
    counted.set_updated(counted.updated() + 1);
  } else if (item.outcome == Outcome::kDeleted) {
    counted.set_deleted(counted.deleted() + 1);
  } else {
    counted.set_unchanged(counted.unchanged() + 1);
  }
}

void Delivery::reject(int index, Row& row, int column, std::string reason) {
  if (row.role != v1::TO_WRITE) return;
  Section& section = sections_[index];
  const bool is_identity = std::ranges::count(section.shape.key, column) +
                               std::ranges::count(section.shape.within, column) >
                           0;
  const bool is_lookup = column >= 0 && plan_.connection().sections(index).fields_size() > column &&
                         plan_.connection().sections(index).fields(column).has_lookup();
  const bool goes_on =
      plan_.connection().on_error() == v1::Connection::CONTINUE && is_lookup && !is_identity;
  if (!goes_on) {
    row.role = v1::REJECTED;
    counters(index).set_rejected(counters(index).rejected() + 1);
    // A parent has one failure for all its children.
    if (section.rejected[row.record]) return;
    section.rejected[row.record] = true;
  }
  v1::Failure& failure = *batch_->add_failures();
  failure.set_section(section.shape.name);
  failure.set_row(batch_->chunk().start().rows() + row.record + 1);
  if (column >= 0) failure.set_field(plan_.outputs(index).columns(column));
  failure.set_reason(std::move(reason));
  failure.set_written(goes_on);
}

Result<void> Delivery::note_presence(int index, std::span<const Row> rows) {
  Section& section = sections_[index];
  std::vector<const Cell*> keys;
  std::vector<const Cell*> parents;
  for (const Row& row : rows) {
    const bool has_key = row.role != v1::CHILDLESS && section.shape.has_key(row.cells);
    const bool has_parent = std::ranges::all_of(
        section.shape.within, [&](int column) { return row.cells[column].has_value(); });
    if (has_key) keys.push_back(row.cells);
    const auto same_parent = [&](int column) {
      return parents.back()[column].text() == row.cells[column].text();
    };
    if (has_parent && !section.shape.within.empty() &&
        (parents.empty() || !std::ranges::all_of(section.shape.within, same_parent)))
      parents.push_back(row.cells);
    // If a parent was rejected, none of its children is known, and none is deleted.
    section.saw_unknown_key |=
        row.role == v1::REJECTED && !has_key && (has_parent || !section.shape.of_children);
    section.saw_rows = true;
  }
  TRY(destination_.object(index).keep_keys(keys));
  return destination_.object(index).keep_parents(parents);
}

std::string Delivery::stamp_of(uint32_t record) const {
  const v1::Chunk& chunk = batch_->chunk();
  return chunk.retries().empty() ? origin_of(plan_.run(), chunk.start().rows() + record + 1)
                                 : chunk.retries(static_cast<int>(record)).origin();
}

// Gives each failure what a rerun needs, and notes the writes that supersede one.
void Delivery::complete_failures() {
  for (v1::Failure& failure : *batch_->mutable_failures()) {
    const auto record = static_cast<uint32_t>(failure.row() - batch_->chunk().start().rows() - 1);
    if (!batch_->chunk().retries().empty())
      *failure.mutable_results() = batch_->chunk().retries(static_cast<int>(record)).results();
    for (Section& section : sections_) {
      for (size_t i = 0; section.results[record] != nullptr && i < section.shape.results.size();
           ++i) {
        (*failure.mutable_results())[section.shape.name + "." + section.shape.results[i]] =
            record::pack_all({&section.results[record][i], 1});
      }
      if (section.shape.name != failure.section()) continue;
      failure.set_key_known(!section.shape.is_keyed() || section.failed_keys.contains(record));
      for (auto [key, end] = section.failed_keys.equal_range(record); key != end; ++key) {
        watchlist_.watch(section.writer.hash_write(key->second));
        watchlist_.watch(section.writer.hash_deletion(key->second));
        watchlist_.watch(section.writer.hash_loosely(key->second));
      }
    }
  }
  for (Section& section : sections_) {
    if (watchlist_.empty() || !section.shape.is_keyed()) continue;
    for (const Row& row : section.rows) {
      if (row.role != v1::TO_WRITE || row.record >= applied_ || section.rejected[row.record] ||
          !section.shape.has_key(row.cells))
        continue;
      const uint64_t loose = section.writer.hash_loosely(row.cells);
      // A write that leaves a column alone replaces no failure.
      const bool is_whole = std::ranges::count(std::span(row.cells, section.shape.width),
                                               CellKind::kUnset, &Cell::kind) == 0;
      const uint64_t exact = section.shape.action == v1::Section::DELETE
                                 ? section.writer.hash_deletion(row.cells)
                             : is_whole ? section.writer.hash_write(row.cells)
                                        : loose;
      for (const uint64_t key : {exact, loose}) {
        if (watchlist_.watches(key)) watchlist_.note_write(key, stamp_of(row.record));
      }
    }
  }
}

Result<void> Delivery::finish(v1::Batch& batch, bool read_everything) {
  while (batch.sections_size() < std::ssize(sections_)) batch.add_sections();
  // Children before their parents.
  for (int index = batch.sections_size() - 1; index >= 0; --index) {
    const Section& section = sections_[index];
    if (!section.shape.mirrors) continue;
    const char* obstacle = !read_everything          ? "a system was passed over"
                           : !section.saw_rows       ? "it has no rows"
                           : section.saw_unknown_key ? "a rejected record's key is unknown"
                                                     : nullptr;
    if (obstacle == nullptr) {
      TRY_WITHIN(
          destination_.object(index).mirror(*batch.mutable_sections(index)->mutable_counters()),
          "section {}: mirroring deletions", cite(section.shape.name));
    } else if (section.shape.within.empty() || section.saw_rows) {
      batch.add_log()->set_level(v1::LogEntry::WARNING);
      batch.mutable_log()->rbegin()->set_message(fmt::format(
          "section {} did not mirror deletions, as {}", cite(section.shape.name), obstacle));
    }
  }
  return {};
}

}  // namespace penstock::delivery
