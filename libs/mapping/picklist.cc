#include <bit>
#include <unordered_map>

#include "base/names.h"
#include "base/text.h"
#include "mapping/steps.h"

namespace penstock::mapping {
namespace {

// Blind to the case of ASCII letters, so that one probe finds every spelling.
uint64_t loose_hash(std::string_view text) {
  constexpr uint64_t kCase = 0x2020202020202020;
  constexpr uint64_t kMix = 0x9E3779B97F4A7C15;
  const char* data = text.data();
  const size_t size = text.size();
  uint64_t hash = size;
  uint64_t last = 0;
  if (size >= 8) {
    for (size_t at = 0; at + 8 < size; at += 8)
      hash = std::rotl((hash ^ (load<uint64_t>(data + at) | kCase)) * kMix, 29);
    last = load<uint64_t>(data + size - 8);
  } else if (size >= 4) {
    last = uint64_t{load<uint32_t>(data)} << 32 | load<uint32_t>(data + size - 4);
  } else if (size > 0) {
    last = static_cast<uint8_t>(data[0]) << 24 | static_cast<uint8_t>(data[size / 2]) << 16 |
           static_cast<uint8_t>(data[size - 1]) << 8;
  }
  hash = (hash ^ (last | kCase)) * kMix;
  return (hash ^ hash >> 32) * kMix >> 32;
}

class Picklist {
 public:
  static Result<Picklist> make(const v1::Picklist& given) {
    Picklist list;
    list.settings_ = std::make_shared<v1::Picklist>(given);
    list.slots_.resize(std::bit_ceil(given.values_size() * 4UL + 64));
    for (const auto& [key, value] : list.settings_->values()) {
      const Entry entry{trim(key), cell_of(value)};
      size_t at = loose_hash(entry.key);
      for (; list.slot(at).value.kind != CellKind::kUnset; ++at) {
        if (list.slot(at).key == entry.key)
          return Error::invalid("the picklist has {} twice, as spaces around a value are ignored",
                                cite(entry.key));
      }
      list.slots_[at & (list.slots_.size() - 1)] = entry;
      if (given.exact_case() || is_ascii(entry.key)) continue;
      if (const auto [known, added] = list.folded_.emplace(fold_case(entry.key), entry.value);
          !added)
        known->second = {};
    }
    return list;
  }

  Result<Cell> operator()(Cell cell, Workspace& /*work*/) const {
    const std::string_view key = trim(cell.text());
    Cell similar;
    int spellings = 0;
    for (size_t at = loose_hash(key); slot(at).value.kind != CellKind::kUnset; ++at) {
      if (same_bytes(slot(at).key, key)) return slot(at).value;
      if (!settings_->exact_case() && equals_ignoring_case(slot(at).key, key) && spellings++ == 0)
        similar = slot(at).value;
    }
    if (key.empty()) return cell;
    if (spellings == 1) return similar;
    if (!folded_.empty() && !is_ascii(key)) {
      const auto found = folded_.find(fold_case(key));
      if (found != folded_.end() && found->second.kind != CellKind::kUnset) return found->second;
    }
    if (settings_->has_default_()) return cell_of(settings_->default_());
    return Error::bad_record("{} is not in the picklist, which has no default", cite(key));
  }

 private:
  struct Entry {
    std::string_view key;
    Cell value;  // Unset in a free slot.
  };

  const Entry& slot(size_t at) const { return slots_[at & (slots_.size() - 1)]; }

  std::shared_ptr<const v1::Picklist> settings_;
  std::vector<Entry> slots_;
  std::unordered_map<std::string, Cell> folded_;  // Keys beyond ASCII; unset if two fold alike.
};

}  // namespace

Result<StepPointer> make_picklist(const v1::Picklist& settings) {
  return make_step(TRY(Picklist::make(settings)));
}

}  // namespace penstock::mapping
