#include "connectors/sql/row_places.h"

#include <bit>

#include "base/identity.h"
#include "base/text.h"

namespace penstock::connectors::sql {
namespace {

constexpr size_t kFewestRowsFound = 10'000;
constexpr size_t kScannedRowsPerProbe = 20;  // About what costs the same.
constexpr size_t kMostRows = 3'000'000;      // In 32 MiB.
constexpr int64_t kPagesAtOnce = 256;
constexpr size_t kLookAhead = 16;
constexpr int kItemBits = 12;
constexpr int kPlaceBits = 36;
constexpr uint64_t kPlaceMask = (uint64_t{1} << kPlaceBits) - 1;

}  // namespace

Result<void> RowPlaces::note_found(size_t rows) {
  found_ += rows;
  if (is_known() || found_ < std::max(next_look_, kFewestRowsFound)) return {};
  // Earlier servers cannot scan a range of pages.
  const auto sizes = TRY(session_.texts(
      session_.sql(
          "SELECT pg_relation_size(oid) / current_setting('block_size')::int, reltuples::bigint "
          "FROM pg_class "
          "WHERE relkind = 'r' AND current_setting('server_version_num')::int >= 140000 AND oid = ")
      << Cell::of(table_) << "::regclass"));
  const int64_t pages = sizes.empty() ? 0 : parse_integer<int64_t>(sizes[0][0]).value_or(0);
  // A table that has never been analysed gives no count.
  const size_t count =
      pages == 0
          ? SIZE_MAX
          : std::max<size_t>(parse_integer<size_t>(sizes[0][1]).value_or(pages * 60), pages * 5);
  next_look_ = count > kMostRows ? SIZE_MAX : count / kScannedRowsPerProbe;
  return found_ < next_look_ ? Result<void>() : scan(pages, count);
}

Result<void> RowPlaces::scan(int64_t pages, size_t rows) {
  slots_.resize(std::bit_ceil(rows + rows / 3));
  std::string key;
  for (const std::string& name : key_)
    key += fmt::format("{}{}::text", key.empty() ? "" : " || ',' || ", name);
  for (int64_t page = 0; page < pages; page += kPagesAtOnce) {
    const std::string query = fmt::format(
        "SELECT string_agg(ctid::text || {}, chr(10)) FROM {} WHERE ctid >= '({},0)' AND ctid < "
        "'({},0)'",
        key, table_, page, page + kPagesAtOnce);
    TRY(session_.each_row(session_.sql(query),
                          [&](const std::vector<Cell>& row) { add(row[0].text()); }));
  }
  return {};
}

// Each line is (PAGE,ITEM)KEY. A key with a line end gives a wrong hint at worst.
void RowPlaces::add(std::string_view lines) {
  std::vector<std::pair<uint64_t, uint64_t>> found;
  const size_t mask = slots_.size() - 1;
  while (!lines.empty()) {
    std::string_view line = take_until(lines, '\n');
    consume(line, "(");
    const uint64_t page = parse_integer<uint32_t>(take_until(line, ',')).value_or(0);
    const uint64_t item = parse_integer<uint16_t>(take_until(line, ')')).value_or(0);
    found.emplace_back(hash_bytes(line), (page << kItemBits | item) & kPlaceMask);
  }
  for (size_t i = 0; const auto& [hash, place] : found) {
    __builtin_prefetch(&slots_[found[std::min(i++ + kLookAhead, found.size() - 1)].first & mask]);
    if (used_ >= slots_.size() - slots_.size() / 8) return;
    size_t at = hash;
    while (slots_[at &= mask] != 0) ++at;
    slots_[at] = (hash & ~kPlaceMask) | place;
    ++used_;
  }
}

std::vector<Cell> RowPlaces::find(std::span<const Cell* const> rows, const std::vector<int>& key,
                                  Arena& arena) const {
  const size_t mask = slots_.size() - 1;
  ByteBuffer text;
  std::vector<uint64_t> hashes;
  for (const Cell* row : rows) {
    text.clear();
    for (const int index : key) {
      if (index != key[0]) text.push(',');
      text.append(row[index].text());
    }
    hashes.push_back(hash_bytes(text.view()));
  }
  std::vector<Cell> places;
  for (const uint64_t hash : hashes) {
    __builtin_prefetch(
        &slots_[hashes[std::min(places.size() + kLookAhead, hashes.size() - 1)] & mask]);
    size_t at = hash;
    while (slots_[at &= mask] != 0 && (slots_[at] ^ hash) > kPlaceMask) ++at;
    text.clear();
    text.push('(');
    text.append_digits((slots_[at] & kPlaceMask) >> kItemBits);
    text.push(',');
    text.append_digits(slots_[at] & ((1 << kItemBits) - 1));
    text.push(')');
    places.push_back(slots_[at] == 0 ? Cell::null() : Cell::of(arena.copy(text.view())));
  }
  return places;
}

}  // namespace penstock::connectors::sql
