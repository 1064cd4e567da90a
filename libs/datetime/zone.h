#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "datetime/civil.h"

namespace penstock::datetime {

constexpr int kMaxOffsetSeconds = 18 * 3600;

// A region of the system's time-zone database, or a fixed offset. Zones live as long as the
// process and are shared by all threads, so equal ids mean equal pointers.
class Zone {
 public:
  // Ids are Java's: Europe/Paris, UTC, Z, +05:30, GMT+2. Null if there is no such zone.
  static const Zone* find(std::string_view id);
  // `seconds` is within kMaxOffsetSeconds.
  static const Zone* of_offset(int seconds);
  static const Zone* utc() { return of_offset(0); }

  // The offsets that a wall-clock reading may have. They differ only where clocks change:
  // before < after in a gap, and before > after in an overlap.
  struct Offsets {
    int before;
    int after;
    bool is_gap() const { return before < after; }
  };
  Offsets offsets_of(int64_t local_seconds) const;
  int offset_at(int64_t epoch_seconds) const;

  // "EST" or "Eastern Standard Time".
  std::string name_at(int64_t epoch_seconds, bool full, const std::string& locale) const;

  const std::string& id() const { return id_; }
  bool is_offset() const { return id_ == "Z" || id_[0] == '+' || id_[0] == '-'; }
  bool is_fixed() const;

  struct Rules;
  Zone(std::string id, int offset, std::unique_ptr<Rules> rules);
  ~Zone();

 private:
  std::string id_;
  int offset_;
  std::unique_ptr<Rules> rules_;  // Null for a fixed offset.
};

// A wall-clock reading that exists in its zone.
struct ZonedTime {
  DateTime local;
  int32_t offset = 0;
  const Zone* zone = nullptr;

  static std::optional<ZonedTime> of_instant(Seconds instant, const Zone* zone);
  // A gap moves the time forward by its length. An overlap takes `preferred` if that is one of its
  // two offsets, else the earlier moment.
  static std::optional<ZonedTime> of_local(DateTime local, const Zone* zone,
                                           std::optional<int> preferred = std::nullopt);
  Seconds instant() const { return {local.seconds() - offset, local.nanos()}; }
};

inline std::optional<ZonedTime> ZonedTime::of_instant(Seconds instant, const Zone* zone) {
  if (instant.seconds < -kFarDays * kSecondsPerDay || instant.seconds > kFarDays * kSecondsPerDay)
    return std::nullopt;
  const int offset = zone->offset_at(instant.seconds);
  const auto local = DateTime::of_seconds(instant.seconds + offset, instant.nanos);
  if (!local) return std::nullopt;
  return ZonedTime{*local, offset, zone};
}

inline std::optional<ZonedTime> ZonedTime::of_local(DateTime local, const Zone* zone,
                                                    std::optional<int> preferred) {
  const Zone::Offsets offsets = zone->offsets_of(local.seconds());
  if (offsets.is_gap()) return of_instant({local.seconds() - offsets.before, local.nanos()}, zone);
  return ZonedTime{local, preferred == offsets.after ? offsets.after : offsets.before, zone};
}

}  // namespace penstock::datetime
