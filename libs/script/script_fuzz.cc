#include <simdjson.h>

#include "script/trial.h"

// The input is a script, then perhaps a NUL and the text of $src.val.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace penstock::script;  // NOLINT(google-build-using-namespace)
  const std::string_view input(reinterpret_cast<const char*>(data), size);
  if (!simdjson::validate_utf8(input)) return -1;
  const size_t end = std::min(input.find('\0'), input.size());
  const std::string value(input.substr(std::min(end + 1, input.size())));
  static Machine machine;
  const std::string reply =
      answer(machine, {.source = std::string(input.substr(0, end)),
                       .input = {value, {{"a", value}, {"B c", std::nullopt}}}});
  PENSTOCK_CHECK(simdjson::validate_utf8(reply));
  return 0;
}
