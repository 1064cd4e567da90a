#pragma once

#include <algorithm>
#include <vector>

#include "base/arena.h"
#include "script/row.h"
#include "script/values/failure.h"
#include "script/values/text_cache.h"

namespace penstock::datetime {
class Locale;
class Pattern;
class Zone;
}  // namespace penstock::datetime

namespace penstock::script {

class Regex;
struct TextFormat;

// What one evaluation may use. Each byte of the row adds to the first two, so that a script which
// is linear in its input always has room.
constexpr int64_t kStepBudget = 5'000'000;
constexpr int64_t kStepsPerRowByte = 32;
constexpr size_t kMemoryBudget = 32 << 20;
constexpr size_t kMemoryPerRowByte = 24;
constexpr int kMaxCallDepth = 1000;

// Everything that changes while scripts run: memory, variables, budgets and caches. One thread
// owns it and may run any Script on it. Values last until the next begin().
class Machine {
 public:
  void begin(const Row* next_row) {
    row = next_row;
    arena.reset(kMemoryBudget);
    steps_left_ = kStepBudget;
    stack_floor_ = reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) - kNativeStackBytes;
    depth = 0;
    cursor.text.meta = 0;
    effects.clear();
    if (has_compiled_) [[unlikely]] {
      trim_caches();
    }
  }

  // Each byte of the row adds to the budgets.
  void allow_for(size_t bytes) {
    arena.raise_limit(kMemoryPerRowByte * bytes);
    steps_left_ += kStepsPerRowByte * static_cast<int64_t>(bytes);
  }

  void spend(int64_t steps) {
    if ((steps_left_ -= steps) < 0) [[unlikely]] {
      stop("the script took too many steps; is there an endless loop?");
    }
  }
  void spend_on_bytes(size_t bytes) { spend(static_cast<int64_t>(bytes >> 5)); }
  // Charges for work that cannot count its steps, by the ticks of a coarse clock that it is seen
  // to cross. A frozen process thus pays for one tick. False if the budget is used up.
  bool spend_time();
  // Charges for filling a cache.
  void spend_on_compiling(std::string_view text) {
    has_compiled_ = true;
    spend(2000 + 20 * std::ssize(text));
  }
  // Call before recursing on something that the script built.
  void descend() {
    spend(1);
    if (depth > kMaxCallDepth ||
        reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) < stack_floor_) {
      stop("calls or collections are nested too deeply; is there an endless recursion?");
    }
  }

  static constexpr int32_t kTargetSlot = 0;
  Value& target() const { return globals[kTargetSlot]; }  // $tgt.val

  // Copies the text into the arena.
  Value text(std::string_view bytes);

  Arena arena;
  ByteBuffer scratch;  // Use it through a TextBuilder.
  const Row* row = nullptr;
  std::vector<Effect> effects;
  std::vector<std::string>* advice = nullptr;  // Collects warnings while a script is compiled.

  Value* globals = nullptr;
  Value* locals = nullptr;
  Value returned;  // Travels beside a kReturn.
  int depth = 0;
  uint32_t at = 0;  // The offset in the script to blame if what runs now fails.

  // The latest UTF-16 index found in a text, which keeps a loop over its characters linear.
  struct Cursor {
    Value text;
    uint32_t byte = 0;
    uint32_t unit = 0;
    uint32_t length = 0;
  } cursor;

  TextCache<Regex> regexes;
  TextCache<TextFormat> formats;
  TextCache<datetime::Pattern> java_patterns;
  TextCache<datetime::Pattern> joda_patterns;
  TextCache<const datetime::Locale*> locales;
  TextCache<const datetime::Zone*> zones;

 private:
  static constexpr size_t kNativeStackBytes = 3 << 20;

  void trim_caches();

  int64_t steps_left_ = 0;
  int64_t last_tick_ = 0;
  uintptr_t stack_floor_ = 0;
  bool has_compiled_ = false;
};

// Builds a text at the end of the machine's scratch buffer, so builders may nest.
class TextBuilder {
 public:
  explicit TextBuilder(Machine& machine) : machine_(machine), start_(machine.scratch.size()) {}
  TextBuilder(const TextBuilder&) = delete;
  TextBuilder& operator=(const TextBuilder&) = delete;
  ~TextBuilder() { out().truncate(start_); }

  ByteBuffer& out() { return machine_.scratch; }
  std::string_view view() { return out().view().substr(start_); }

  // Fails unless the memory budget has room for that much more.
  void expect(size_t bytes) {
    if (out().size() + bytes > machine_.arena.available()) throw Arena::Exhausted{};
  }
  void append(std::string_view text) {
    expect(text.size());
    out().append(text);
  }
  Value finish() { return machine_.text(view()); }

 private:
  Machine& machine_;
  size_t start_;
};

}  // namespace penstock::script
