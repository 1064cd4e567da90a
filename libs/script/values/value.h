#pragma once

#include <bit>
#include <cstdint>
#include <string_view>

#include "base/text.h"

namespace penstock::script {

// The Java classes that a script can meet.
enum class Kind : uint8_t {
  kNull,
  kBoolean,
  kByte,
  kShort,
  kInt,
  kLong,
  kFloat,
  kDouble,
  kBigInteger,
  kDecimal,
  kChar,
  kText,
  kRegex,
  kMatcher,
  kBytes,
  kSecret,
  kArray,
  kList,
  kSet,
  kMap,
  kEntry,
  kRange,
  kFunction,
  kDate,
  kTime,
  kDateTime,
  kZonedDateTime,
  kOffsetDateTime,
  kInstant,
  kDuration,
  kPeriod,
  kMonth,
  kWeekday,
  kZone,
  kFormatter,
  kException,
  kSource,
  kFields,  // $src.fields, while the compiler can still see which of them are read.
  kTarget,
  kContext,
  kUndefined,  // A variable that has not been set. It and those below never reach a script.
  kBreak,
  kContinue,
  kReturn,
};

// A set of kinds.
using Kinds = uint64_t;
template <class... More>
constexpr Kinds kinds(More... each) {
  return ((Kinds{1} << static_cast<int>(each)) | ...);
}
constexpr Kinds kAnything = kinds(Kind::kUndefined) - 1;
constexpr Kinds kInts = kinds(Kind::kByte, Kind::kShort, Kind::kInt);
constexpr Kinds kLongs = kInts | kinds(Kind::kLong);
constexpr Kinds kFloating = kinds(Kind::kFloat, Kind::kDouble);
constexpr Kinds kBigNumbers = kinds(Kind::kBigInteger, Kind::kDecimal);
constexpr Kinds kNumbers = kLongs | kFloating | kBigNumbers;
constexpr Kinds kLists = kinds(Kind::kArray, Kind::kList);
constexpr Kinds kCollections = kLists | kinds(Kind::kSet, Kind::kRange, Kind::kBytes);

// Two machine words, so that it is passed and returned in registers. Anything larger is in the
// arena of the Machine that made it. Texts are UTF-8 in which a lone surrogate takes three bytes.
struct Value {
  uint64_t bits = 0;
  uint64_t meta = 0;  // The kind, then 24 bits of flags, then 32 bits of size, scale or nanos.

  static constexpr uint64_t kFlagBits = 0xFFFFFF00;

  static constexpr Value make(Kind kind, uint64_t bits = 0, uint32_t extra = 0,
                              uint32_t flags = 0) {
    return {bits, static_cast<uint64_t>(kind) | uint64_t{flags} << 8 | uint64_t{extra} << 32};
  }
  static constexpr Value of(bool truth) { return make(Kind::kBoolean, truth ? 1 : 0); }
  static constexpr Value of(int32_t number) { return make(Kind::kInt, int64_t{number}); }
  static constexpr Value of(int64_t number) { return make(Kind::kLong, number); }
  static constexpr Value of(char16_t unit) { return make(Kind::kChar, unit); }
  static constexpr Value of(double number) {
    return make(Kind::kDouble, std::bit_cast<uint64_t>(number));
  }
  static constexpr Value of(float number) {
    return make(Kind::kFloat, std::bit_cast<uint64_t>(double{number}));
  }
  static Value pointing(Kind kind, const void* object, uint32_t extra = 0, uint32_t flags = 0) {
    return make(kind, reinterpret_cast<uintptr_t>(object), extra, flags);
  }
  // These do not copy the bytes.
  static Value of_text(std::string_view text, bool ascii) {
    return pointing(Kind::kText, text.data(), text.size(), ascii ? 1 : 0);
  }
  static Value of_text(std::string_view text) { return of_text(text, is_ascii(text)); }
  static Value of_bytes(std::string_view bytes, Kind kind = Kind::kBytes) {
    return pointing(kind, bytes.data(), bytes.size());
  }

  constexpr Kind kind() const { return static_cast<Kind>(meta); }
  constexpr bool is(Kind wanted) const { return kind() == wanted; }
  constexpr bool in(Kinds set) const { return (set >> (meta & 63) & 1) != 0; }
  constexpr bool is_null() const { return is(Kind::kNull); }
  constexpr bool is_jump() const { return kind() >= Kind::kBreak; }
  constexpr uint32_t flags() const { return static_cast<uint32_t>(meta) >> 8; }
  constexpr uint32_t extra() const { return meta >> 32; }

  constexpr int64_t integer() const { return static_cast<int64_t>(bits); }
  constexpr double real() const { return std::bit_cast<double>(bits); }
  template <class T>
  T* pointer() const {
    return reinterpret_cast<T*>(bits);  // NOLINT(performance-no-int-to-ptr)
  }
  std::string_view text() const { return {pointer<const char>(), extra()}; }
  bool ascii() const { return (flags() & 1) != 0; }

  // The very same object or primitive.
  bool operator==(const Value&) const = default;
};

}  // namespace penstock::script
