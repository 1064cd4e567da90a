#include "datetime/zone.h"

#include <cctz/time_zone.h>
#include <unicode/locid.h>
#include <unicode/timezone.h>

#include <array>
#include <atomic>
#include <filesystem>
#include <map>
#include <mutex>
#include <vector>

#include "base/result.h"
#include "base/text.h"
#include "datetime/iso.h"

namespace penstock::datetime {

// cctz answers in civil time, which costs several times a lookup in plain seconds. So the changes
// of the years that data mostly has are listed once, with an index of where each ~year starts.
struct Zone::Rules {
  static constexpr int kIndexShift = 25;
  static constexpr int64_t kListedSeconds = int64_t{128} << kIndexShift;  // 1970 to 2106.
  struct Span {
    int64_t until;
    int offset;
  };

  explicit Rules(cctz::time_zone loaded) : zone(loaded) {
    cctz::time_zone::civil_transition change;
    for (int64_t from = 0; from < kListedSeconds; from = spans.back().until) {
      const bool changes = zone.next_transition(point(from), &change);
      const int64_t until = changes ? zone.lookup(change.to).trans.time_since_epoch().count() : 0;
      spans.push_back({until > from ? until : kListedSeconds, zone.lookup(point(from)).offset});
      while (std::ssize(index) << kIndexShift < std::min(spans.back().until, kListedSeconds)) {
        index.push_back(spans.size() - 1);
      }
    }
  }

  static cctz::time_point<cctz::seconds> point(int64_t seconds) {
    return cctz::time_point<cctz::seconds>(cctz::seconds(seconds));
  }

  int offset_at(int64_t seconds) const {
    if (seconds < 0 || seconds >= kListedSeconds) return zone.lookup(point(seconds)).offset;
    const Span* span = &spans[index[seconds >> kIndexShift]];
    while (seconds >= span->until) ++span;
    return span->offset;
  }

  cctz::time_zone zone;
  std::vector<Span> spans;
  std::vector<uint32_t> index;
};

namespace {

const Zone* intern(const std::string& id, int offset, const cctz::time_zone* region = nullptr) {
  static std::mutex mutex;
  static auto& zones = *new std::map<std::string, std::unique_ptr<Zone>>;
  const std::lock_guard lock(mutex);
  auto& zone = zones[id];
  if (!zone) {
    zone = std::make_unique<Zone>(id, offset,
                                  region ? std::make_unique<Zone::Rules>(*region) : nullptr);
  }
  return zone.get();
}

// +h, +hh, +hhmm, +hh:mm, +hhmmss or +hh:mm:ss.
std::optional<int> parse_offset_id(std::string_view id) {
  if (id.size() == 2 && is_digit(id[1])) return (id[0] == '-' ? -3600 : 3600) * (id[1] - '0');
  const auto offset = read_offset(id);
  return id.empty() ? offset : std::nullopt;
}

const Zone* find_region(const std::string& id) {
  // This keeps out paths, and the database's own names for the host's zone.
  const bool well_formed = is_upper(id[0]) && std::all_of(id.begin(), id.end(), [](char c) {
                             return is_letter(c) || is_digit(c) || is_one_of(c, "/_+-");
                           });
  // cctz remembers every name that it fails to load, so ids taken from data must not reach it.
  std::error_code ignored;
  if (!well_formed || !std::filesystem::is_regular_file("/usr/share/zoneinfo/" + id, ignored)) {
    return nullptr;
  }
  cctz::time_zone region;
  if (!cctz::load_time_zone("/usr/share/zoneinfo/" + id, &region)) return nullptr;
  return intern(id, 0, &region);
}

const Zone* find_uncached(std::string_view id) {
  std::string_view rest = id;
  const bool prefixed = consume(rest, "UTC") || consume(rest, "GMT") || consume(rest, "UT");
  if (prefixed && rest.empty()) return intern(std::string(id), 0);
  if (rest[0] != '+' && rest[0] != '-') return find_region(std::string(id));
  const auto offset = parse_offset_id(rest);
  if (!offset) return nullptr;
  const Zone* fixed = Zone::of_offset(*offset);
  if (!prefixed) return fixed;
  const std::string prefix(id.substr(0, id.size() - rest.size()));
  return intern(*offset == 0 ? prefix : prefix + fixed->id(), *offset);
}

}  // namespace

Zone::Zone(std::string id, int offset, std::unique_ptr<Rules> rules)
    : id_(std::move(id)), offset_(offset), rules_(std::move(rules)) {}

Zone::~Zone() = default;

const Zone* Zone::find(std::string_view id) {
  if (id.empty()) return nullptr;
  if (id == "Z") return utc();
  thread_local std::array<const Zone*, 1024> recent{};
  const Zone*& slot = recent[std::hash<std::string_view>()(id) % recent.size()];
  if (slot != nullptr && slot->id_ == id) return slot;
  thread_local std::map<std::string, const Zone*, std::less<>> known;
  if (const auto found = known.find(id); found != known.end()) return slot = found->second;
  const Zone* zone = find_uncached(id);
  if (zone != nullptr) slot = known[std::string(id)] = zone;
  return zone;
}

const Zone* Zone::of_offset(int seconds) {
  const auto make = [seconds] {
    ByteBuffer id;
    append_offset(id, seconds);
    return intern(std::string(id.view()), seconds);
  };
  constexpr int kStep = 900;
  if (seconds % kStep != 0) return make();
  static std::array<std::atomic<const Zone*>, 2 * kMaxOffsetSeconds / kStep + 1> common{};
  auto& slot = common.at((seconds + kMaxOffsetSeconds) / kStep);
  if (slot.load() == nullptr) slot.store(make());
  return slot.load();
}

int Zone::offset_at(int64_t epoch_seconds) const {
  return rules_ ? rules_->offset_at(epoch_seconds) : offset_;
}

Zone::Offsets Zone::offsets_of(int64_t local_seconds) const {
  // No zone changes its offset twice within two days.
  const int before = offset_at(local_seconds - kSecondsPerDay);
  const int after = offset_at(local_seconds + kSecondsPerDay);
  if (before == after) return {before, before};
  const bool before_fits = offset_at(local_seconds - before) == before;
  const bool after_fits = offset_at(local_seconds - after) == after;
  if (before_fits == after_fits) return {before, after};
  return before_fits ? Offsets{before, before} : Offsets{after, after};
}

bool Zone::is_fixed() const {
  cctz::time_zone::civil_transition change;
  return !rules_ || !rules_->zone.next_transition(Rules::point(INT32_MIN * 4LL), &change);
}

std::string Zone::name_at(int64_t epoch_seconds, bool full, const std::string& locale) const {
  if (!rules_ && (!full || (id_ != "UTC" && id_ != "GMT"))) return id_;
  const int offset = offset_at(epoch_seconds);
  if (!full) {
    const std::string name = rules_->zone.lookup(Rules::point(epoch_seconds)).abbr;
    return is_letter(name[0]) ? name : "GMT" + (offset == 0 ? "" : of_offset(offset)->id());
  }
  // The database calls Irish winter time "daylight", so compare with the other half of the year.
  constexpr int64_t kHalfYear = 183 * kSecondsPerDay;
  const bool summer = rules_ && offset > offset_at(epoch_seconds + kHalfYear) &&
                      offset > offset_at(epoch_seconds - kHalfYear);
  const std::unique_ptr<icu::TimeZone> zone(icu::TimeZone::createTimeZone(id_.c_str()));
  icu::UnicodeString name;
  zone->getDisplayName(static_cast<UBool>(summer), icu::TimeZone::LONG, icu::Locale(locale.c_str()),
                       name);
  std::string text;
  return name.toUTF8String(text);
}

}  // namespace penstock::datetime
