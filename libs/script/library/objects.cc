#include "script/values/objects.h"

#include "script/library/library.h"
#include "script/values/times.h"

namespace penstock::script {

void add_objects(Library& library) {
  using enum Kind;
  using Object = Of<kAnything & ~kinds(kNull)>;
  using Comparable =
      Of<kNumbers | kTemporals | kinds(kText, kChar, kBoolean, kDuration, kMonth, kWeekday)>;

  library.add(".toString", [](Machine& m, Object self) -> Text { return to_text(m, self); });
  library.add(".equals",
              [](Machine& m, Object self, Value other) { return java_equals(m, self, other); });
  library.add(".hashCode", [](Machine& m, Object self) { return hash_code(m, self); });
  library.add(".compareTo", [](Machine& m, Comparable self, Comparable other) {
    const auto order = compare_objects(m, self, other);
    if (!order) fail("cannot compare {} with {}", describe(m, self), describe(m, other));
    return *order;
  });
  library.add(".getMessage",
              [](Machine&, Is<kException> self) -> Text { return Value::of_text(self.text()); });
  // What was thrown is stored just before the message.
  library.add(".getValue",
              [](Machine&, Is<kException> self) { return self.pointer<const Value>()[-1]; });
}

}  // namespace penstock::script
