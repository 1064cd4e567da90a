#include "script/machine.h"

#include <ctime>

#include "script/values/strings.h"

namespace penstock::script {

void throw_failure(Failure::Cause cause, fmt::string_view text, fmt::format_args args) {
  throw Failure{fmt::vformat(text, args), cause, {}};
}

Value Machine::text(std::string_view bytes) {
  char* copy = arena.allocate(bytes.size());
  copy_loosely(copy, bytes);
  if (is_ascii(bytes)) return Value::of_text({copy, bytes.size()}, true);
  return Value::of_text({copy, join_surrogates(copy, bytes.size())}, false);
}

bool Machine::spend_time() {
  constexpr int64_t kStepsPerTick = 25'000;
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  if (std::exchange(last_tick_, now.tv_nsec) != now.tv_nsec) steps_left_ -= kStepsPerTick;
  return steps_left_ >= 0;
}

void Machine::trim_caches() {
  has_compiled_ = false;
  regexes.trim();
  formats.trim();
  java_patterns.trim();
  joda_patterns.trim();
  locales.trim();
  zones.trim();
}

}  // namespace penstock::script
