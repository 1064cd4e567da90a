#include "script/values/objects.h"

#include <cmath>

#include "script/values/collections.h"
#include "script/values/decimal.h"
#include "script/values/numbers.h"
#include "script/values/strings.h"
#include "script/values/times.h"

namespace penstock::script {
namespace {

using enum Kind;

constexpr Kinds kTimeObjects =
    kTemporals | kinds(kDuration, kPeriod, kMonth, kWeekday, kZone, kFormatter);

void append_entry(TextBuilder& text, Machine& m, const Entry& entry) {
  append_text(text, m, entry.key);
  text.append("=");
  append_text(text, m, entry.value);
}

void append_collection(TextBuilder& text, Machine& m, Value value) {
  m.descend();
  if (value.is(kEntry)) return append_entry(text, m, *value.pointer<const Entry>());
  const bool is_map = value.is(kMap);
  const auto entries = is_map ? map_of(value).ordered(m) : std::span<const Entry>();
  const Items items(m, value);
  text.append(is_map ? "{" : "[");
  for (uint64_t i = 0; i < items.size(); ++i) {
    m.spend(1);
    if (i > 0) text.append(", ");
    if (is_map) {
      append_entry(text, m, entries[i]);
    } else {
      append_text(text, m, items[i]);
    }
  }
  text.append(is_map ? "}" : "]");
}

bool collections_equal(Machine& m, Value left, Value right) {
  m.descend();
  if (item_count(left) != item_count(right)) return false;
  if (left.is(kList)) {
    m.spend(static_cast<int64_t>(item_count(left) / 4));
    const auto items = list_of(left).items();
    return std::equal(items.begin(), items.end(), list_of(right).items().begin(),
                      [&](Value a, Value b) { return java_equals(m, a, b); });
  }
  const auto entries = map_of(left).ordered(m);
  return std::all_of(entries.begin(), entries.end(), [&](const Entry& entry) {
    const Entry* other = map_of(right).find(m, entry.key);
    return other != nullptr && java_equals(m, entry.value, other->value);
  });
}

uint32_t fold_long(uint64_t bits) { return bits ^ (bits >> 32); }

uint32_t hash_collection(Machine& m, Value value) {
  m.descend();
  const auto hash_entry = [&](const Entry& entry) -> uint32_t {
    return hash_code(m, entry.key) ^ (value.is(kSet) ? 0 : hash_code(m, entry.value));
  };
  if (value.is(kEntry)) return hash_entry(*value.pointer<const Entry>());
  m.spend(static_cast<int64_t>(item_count(value) / 4));
  uint32_t sum = value.is(kList) ? 1 : 0;
  if (value.is(kList)) {
    for (const Value item : list_of(value).items()) sum = sum * 31 + hash_code(m, item);
  } else {
    for (const Entry& entry : map_of(value).ordered(m)) sum += hash_entry(entry);
  }
  return sum;
}

uint32_t hash_local(Value value) {
  const auto [date, time] = local_of(value);
  const auto year = static_cast<uint32_t>(date.year);
  const uint32_t of_date = (year & 0xFFFFF800) ^ ((year << 11) + (date.month << 6) + date.day);
  return (value.in(kWithDate) ? of_date : 0) ^ fold_long(time);
}

}  // namespace

std::string_view class_name(Kind kind) {
  static constexpr std::array kNames{
      "null",          "Boolean",       "Byte",           "Short",      "Integer",
      "Long",          "Float",         "Double",         "BigInteger", "BigDecimal",
      "Character",     "String",        "Pattern",        "Matcher",    "byte[]",
      "secret",        "array",         "List",           "Set",        "Map",
      "Map.Entry",     "range",         "function",       "LocalDate",  "LocalTime",
      "LocalDateTime", "ZonedDateTime", "OffsetDateTime", "Instant",    "Duration",
      "Period",        "Month",         "DayOfWeek",      "ZoneId",     "DateTimeFormatter",
      "Exception",     "$src",          "$src.fields",    "$tgt",       "$ctx"};
  static_assert(kNames.size() == static_cast<size_t>(kUndefined));
  return kNames.at(static_cast<size_t>(kind));
}

std::string describe(Machine& m, Value value) {
  std::string name(class_name(value.kind()));
  if (!value.in(kNumbers | kTemporals | kinds(kText, kChar, kBoolean))) return name;
  return name + " " + cite(without_lone_surrogates(m, to_text(m, value)));
}

void append_text(TextBuilder& text, Machine& m, Value value) {
  if (value.in(kinds(kText, kRegex, kException))) return text.append(value.text());
  if (value.in(kLongs)) return text.out().append_number(value.integer());
  if (value.in(kFloating)) return append_floating(text.out(), value.real(), value.is(kFloat));
  if (value.in(kBigNumbers)) return decimal::append(text, value);
  if (value.in(kTimeObjects)) return append_temporal(text.out(), value);
  if (value.in(kCollections | kinds(kMap, kEntry))) return append_collection(text, m, value);
  if (value.is(kBoolean)) return text.append(value.bits != 0 ? "true" : "false");
  if (value.is(kChar)) return append_code_point(text.out(), value.bits);
  text.append(class_name(value.kind()));
}

Value convert_to_text(Machine& m, Value value) {
  // Not taking arena memory lets `text += character` grow in place.
  static constexpr auto kCharacters = [] {
    std::array<char, 128> all{};
    for (size_t i = 0; i < all.size(); ++i) all[i] = static_cast<char>(i);
    return all;
  }();
  if (value.is(kChar) && value.bits < kCharacters.size())
    return Value::of_text({&kCharacters[value.bits], 1}, true);
  TextBuilder text(m);
  append_text(text, m, value);
  return text.finish();
}

bool objects_equal(Machine& m, Value left, Value right) {
  if (left == right) return true;
  switch (left.kind()) {
    case kText:
      m.spend_on_bytes(std::min(left.extra(), right.extra()) / 8);
      return left.text() == right.text();
    case kFloat:
    case kDouble:
      return std::isnan(left.real()) && std::isnan(right.real());
    case kBigInteger:
    case kDecimal:
      return decimal::scale(left) == decimal::scale(right) && decimal::compare(m, left, right) == 0;
    case kZonedDateTime:
    case kOffsetDateTime:
      return compare_temporals(left, right) == 0;
    case kList:
    case kSet:
    case kMap:
      return collections_equal(m, left, right);
    case kEntry:
      m.descend();
      return java_equals(m, left.pointer<Entry>()->key, right.pointer<Entry>()->key) &&
             java_equals(m, left.pointer<Entry>()->value, right.pointer<Entry>()->value);
    case kRange:
      return left.pointer<Range>()->from == right.pointer<Range>()->from &&
             left.pointer<Range>()->to == right.pointer<Range>()->to;
    default:
      return false;
  }
}

int32_t hash_code(Machine& m, Value value) {
  if (value.is(kText)) {
    m.spend_on_bytes(value.extra() * 4UL);
    return hash_text(value);
  }
  const auto hash = [&]() -> uint32_t {
    if (value.in(kInts | kinds(kChar, kNull, kMonth, kWeekday))) return value.bits;
    if (value.is(kBoolean)) return value.bits != 0 ? 1231 : 1237;
    if (value.is(kFloat)) return std::bit_cast<uint32_t>(static_cast<float>(value.real()));
    if (value.in(kinds(kLong, kDouble))) return fold_long(value.bits);
    if (value.in(kinds(kInstant, kDuration))) return fold_long(value.bits) + 51 * value.extra();
    if (value.in(kBigNumbers)) return decimal::hash(value);
    if (value.in(kWithDate | kWithTime)) return hash_local(value);
    if (value.in(kinds(kList, kSet, kMap, kEntry))) return hash_collection(m, value);
    if (value.is(kZone)) return hash_text(to_text(m, value));
    if (!value.is(kPeriod)) return 0;  // An address would make results differ from run to run.
    const datetime::Period period = period_of(value);
    return period.years + std::rotl<uint32_t>(period.months, 8) +
           std::rotl<uint32_t>(period.days, 16);
  };
  return static_cast<int32_t>(hash());
}

std::optional<int32_t> compare_objects(Machine& m, Value left, Value right) {
  if (left.kind() != right.kind()) return std::nullopt;
  if (left.is(kText)) {
    m.spend_on_bytes(left.extra() + right.extra());
    return compare_texts(left, right);
  }
  if (left.in(kinds(kChar, kByte, kShort)))
    return static_cast<int32_t>(left.integer() - right.integer());
  if (left.in(kLongs | kinds(kBoolean))) return three_way(left.integer(), right.integer());
  if (left.in(kFloating)) return compare_doubles(left.real(), right.real());
  if (left.in(kBigNumbers)) return decimal::compare(m, left, right);
  if (left.in(kTemporals | kinds(kDuration, kMonth, kWeekday)))
    return compare_temporals(left, right);
  return std::nullopt;
}

int64_t long_value(Machine& m, Value number) {
  if (number.in(kFloating)) return saturate<int64_t>(number.real());
  return number.in(kBigNumbers) ? decimal::to_long(m, number) : number.integer();
}

int32_t int_value(Machine& m, Value number) {
  return number.in(kFloating) ? saturate<int32_t>(number.real())
                              : static_cast<int32_t>(long_value(m, number));
}

double double_value(Machine& m, Value number) {
  if (number.in(kFloating)) return number.real();
  return number.in(kBigNumbers) ? decimal::to_double(m, number)
                                : static_cast<double>(number.integer());
}

}  // namespace penstock::script
