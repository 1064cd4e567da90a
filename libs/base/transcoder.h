#pragma once

#include <memory>
#include <string>

#include "base/bytes.h"
#include "base/result.h"

namespace penstock {

// Converts a stream from one character encoding to another.
class Transcoder {
 public:
  enum class Unknown { kStop, kReplace };  // What to do with a character that cannot be converted.

  static Result<Transcoder> open(const std::string& from, const std::string& to,
                                 Unknown unknown = Unknown::kStop);

  // Appends to `out`; a character may span two calls. False if it had to stop.
  bool convert(std::string_view bytes, bool is_last, ByteBuffer& out);

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace penstock
