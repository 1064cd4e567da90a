#include "delivery/writer.h"

#include <bit>
#include <set>

#include "base/identity.h"
#include "base/names.h"
#include "base/text.h"
#include "record/packed.h"

namespace penstock::delivery {
namespace {

constexpr uint32_t kNone = UINT32_MAX;

}  // namespace

Writer::Writer(const Shape& shape, const v1::Output& output, Destination& destination, int section,
               bool has_object_alone)
    : shape_(shape),
      destination_(destination),
      object_(destination.object(section)),
      table_(output.table().sql_name()),
      merges_(shape.is_keyed() && !shape.of_children) {
  std::set<std::string> written;
  for (int column = 0; column < output.columns_size(); ++column) {
    if (std::ranges::count(shape.key, column) == 0)
      written.insert(loose_name(output.columns(column)));
  }
  for (const std::string& name : written) columns_ += '\0' + name;
  // Each record must get back what it wrote itself.
  merges_ = merges_ && std::ranges::none_of(shape.results, [&](const std::string& name) {
              return written.contains(loose_name(name));
            });
  for (const int column : shape.key) {
    const auto comparison = output.table().columns(output.table_columns(column)).comparison();
    ignores_case_.push_back(comparison == v1::Table::Column::IGNORING_CASE);
    keys_are_exact_ = keys_are_exact_ && comparison == v1::Table::Column::BYTES;
    const std::string type =
        ascii_lower(output.table().columns(output.table_columns(column)).type_name());
    has_opaque_key_ |= comparison == v1::Table::Column::UNKNOWN &&
                       type.find("char") == std::string::npos &&
                       type.find("text") == std::string::npos;
  }
  // Under any other comparison, another spelling of the key may have changed the row in between.
  remembers_ =
      merges_ && keys_are_exact_ && has_object_alone && shape.action != v1::Section::DELETE;
}

std::string_view Writer::spell_key(const Cell* row) {
  spelling_.clear();
  for (size_t i = 0; i < shape_.key.size(); ++i) {
    const size_t start = spelling_.size() + sizeof(uint32_t);
    record::pack(Cell::of(row[shape_.key[i]].text()), spelling_);
    if (ignores_case_[i])
      std::transform(spelling_.data() + start, spelling_.data() + spelling_.size(),
                     spelling_.data() + start, to_lower);
  }
  return spelling_.view();
}

bool Writer::have_same_key(const Cell* one, const Cell* other) const {
  for (size_t i = 0; const int column : shape_.key) {
    const std::string_view text = one[column].text();
    if (ignores_case_[i++] ? !equals_ignoring_case(text, other[column].text())
                           : text != other[column].text())
      return false;
  }
  return true;
}

// Whether the target may take it for a key that hash_loosely() tells apart, as 1.5 and 1.50.
bool Writer::may_have_other_spellings(const Cell* row) const {
  return has_opaque_key_ || (!keys_are_exact_ && !std::ranges::all_of(shape_.key, [&](int column) {
           return is_ascii(row[column].text());
         }));
}

uint64_t Writer::hash_key(const Cell* row, std::string_view mark) {
  spell_key(row);
  spelling_.append(table_);
  spelling_.append(mark);
  return hash_bytes(spelling_.view());
}

uint64_t Writer::hash_loosely(const Cell* row) {
  if (keys_are_exact_) return hash_key(row, "");
  std::string letters = "~" + table_;
  for (const int column : shape_.key) letters += '\0' + base_letters(row[column].text());
  return hash_bytes(letters);
}

Result<void> Writer::write(std::span<Item> items, Arena& arena) {
  form_units(items, arena);
  // A refusal quarters the size of the next attempt and a success doubles it, so that few bad rows
  // cost few attempts, and many cost about one each.
  bool keys_differ = merges_ && keys_are_exact_;
  for (size_t done = 0, size = units_.size(); done < units_.size();) {
    const auto units = std::span(units_).subspan(done, std::min(size, units_.size() - done));
    const Rows rows =
        Rows(rows_).subspan(units.front().first_row,
                            units.back().first_row + units.back().rows - units.front().first_row);
    Result<void> outcome = attempt(rows, keys_differ, arena);
    if (!outcome && outcome.error().kind() != Error::Kind::kBadRecord) return outcome;
    size = outcome ? units.size() * 2 : std::max<size_t>(units.size() / 4, 1);
    if (!outcome && units.size() > 1) continue;
    if (outcome) {
      settle(units, items, arena);
    } else if (merges_ && units[0].first != units[0].last) {
      unmerge(done, items);
      keys_differ = false;
      continue;
    } else {
      for (uint32_t i = units[0].first; i != kNone; i = next_in_unit_[i])
        items[i].reason = arena.copy(outcome.error().describe());
    }
    done += units.size();
  }
  if (remembers_) remember(items);
  return {};
}

void Writer::form_units(std::span<Item> items, Arena& arena) {
  units_.clear();
  rows_.clear();
  next_in_unit_.assign(items.size(), kNone);
  if (merges_) return merge_by_key(items, arena);
  for (uint32_t i = 0; i < items.size(); ++i) {
    if (i > 0 && items[i].record == items[i - 1].record) {
      next_in_unit_[std::exchange(units_.back().last, i)] = i;
      ++units_.back().rows;
    } else {
      units_.push_back({i, i, i, 1});
    }
    rows_.push_back(items[i].cells);
  }
}

void Writer::merge_by_key(std::span<Item> items, Arena& arena) {
  const size_t mask = std::bit_ceil(items.size() * 2) - 1;
  unit_by_hash_.assign(mask + 1, kNone);
  uint32_t first_open = 0;  // No row moves past a doubtful key to join a unit before this.
  hashes_.resize(items.size());
  for (uint32_t i = 0; i < items.size(); ++i)
    repeats_.prefetch(hashes_[i] = hash_loosely(items[i].cells));
  for (uint32_t i = 0; i < items.size(); ++i) {
    const Cell* cells = items[i].cells;
    const auto count = static_cast<uint32_t>(units_.size());
    if (shape_.has_key(cells)) {
      const uint64_t hash = hashes_[i];
      size_t slot = hash & mask;
      while (unit_by_hash_[slot] != kNone && hashes_[units_[unit_by_hash_[slot]].first] != hash)
        slot = (slot + 1) & mask;
      // A key that the target may take for the same one replaces it here, so none moves past it.
      const bool is_doubtful = may_have_other_spellings(cells);
      if (unit_by_hash_[slot] != kNone &&
          unit_by_hash_[slot] >= (is_doubtful ? count - 1 : first_open) &&
          have_same_key(cells, rows_[unit_by_hash_[slot]])) {
        // Later over earlier, field by field. The key keeps its first spelling, as an update would.
        Unit& unit = units_[unit_by_hash_[slot]];
        Cell* merged = arena.allocate_array<Cell>(shape_.width);
        for (size_t column = 0; column < shape_.width; ++column)
          merged[column] = cells[column].kind == CellKind::kUnset ? rows_[unit.first_row][column]
                                                                  : cells[column];
        for (const int column : shape_.key) merged[column] = rows_[unit.first_row][column];
        rows_[unit.first_row] = merged;
        next_in_unit_[std::exchange(unit.last, i)] = i;
        continue;
      }
      if (remembers_ && drop_repeat(items[i], hash, arena)) continue;
      unit_by_hash_[slot] = count;
      if (is_doubtful) first_open = count;
    }
    units_.push_back({i, i, count, 1});
    rows_.push_back(cells);
  }
}

bool Writer::drop_repeat(Item& item, uint64_t key, Arena& arena) {
  const char* packed = repeats_.find(key, {item.cells, shape_.width});
  if (packed == nullptr) return false;
  Cell* results = arena.allocate_array<Cell>(shape_.results.size());
  for (size_t i = 0; i < shape_.results.size(); ++i) {
    const Cell kept = record::unpack(packed);
    results[i] = Cell::of(arena.copy(kept.text()), kept.kind);
  }
  item.results = results;
  item.outcome = Outcome::kUnchanged;
  item.merged = true;

  return true;
}

void Writer::remember(std::span<const Item> items) {
  for (const Unit& unit : units_) {
    const Item& last = items[unit.last];
    if (!last.outcome || last.outcome == Outcome::kNoMatch || !shape_.has_key(last.cells)) continue;
    repeats_.put(hashes_[unit.last], {last.cells, shape_.width},
                 {last.results, shape_.results.size()});
  }
  if (!repeats_.is_full()) return;
  remembers_ = repeats_.has_paid_off();
  repeats_.clear();
}

Result<void> Writer::attempt(Rows rows, bool keys_differ, Arena& arena) {
  written_.outcomes.assign(rows.size(), Outcome::kUnchanged);
  written_.results.assign(rows.size() * shape_.results.size(), Cell::null());
  written_.arena = &arena;
  TRY(destination_.begin_attempt());
  Result<void> outcome = object_.write(rows, keys_differ, written_);
  if (outcome || outcome.error().kind() == Error::Kind::kBadRecord)
    TRY(destination_.end_attempt(static_cast<bool>(outcome)));
  return outcome;
}

void Writer::settle(std::span<const Unit> units, std::span<Item> items, Arena& arena) {
  Cell* results = arena.allocate_array<Cell>(written_.results.size());
  std::ranges::copy(written_.results, results);
  for (const Unit& unit : units) {
    size_t row = unit.first_row - units.front().first_row;
    for (uint32_t i = unit.first; i != kNone; i = next_in_unit_[i], row += merges_ ? 0 : 1) {
      items[i].outcome = written_.outcomes[row];
      items[i].results = results + row * shape_.results.size();
      items[i].merged = merges_ && i != unit.first;
    }
  }
}

// Rows that were refused as one write may each do better alone, back in their own places.
void Writer::unmerge(size_t unit, std::span<const Item> items) {
  const uint32_t first = units_[unit].last = units_[unit].first;
  rows_[unit] = items[first].cells;
  for (uint32_t i = first; (i = std::exchange(next_in_unit_[i], kNone)) != kNone;) {
    const auto place = std::ranges::lower_bound(units_, i, {}, &Unit::first);
    rows_.insert(rows_.begin() + (place - units_.begin()), items[i].cells);
    units_.insert(place, {i, i, 0, 1});
  }
  for (; unit < units_.size(); ++unit) units_[unit].first_row = unit;
}

}  // namespace penstock::delivery
