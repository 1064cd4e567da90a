#include "base/transcoder.h"

#include <unicode/ucnv.h>

#include <array>

#include "base/text.h"

namespace penstock {

struct Transcoder::State {
  icu::LocalUConverterPointer from;
  icu::LocalUConverterPointer to;
  std::array<UChar, 4096> pivot;
  UChar* pivot_start = pivot.data();
  UChar* pivot_end = pivot.data();
};

Result<Transcoder> Transcoder::open(const std::string& from, const std::string& to,
                                    Unknown unknown) {
  Transcoder result;
  result.state_ = std::make_shared<State>();
  State& state = *result.state_;
  UErrorCode status = U_ZERO_ERROR;
  for (const auto& [name, converter] : {std::pair{&from, &state.from}, {&to, &state.to}}) {
    // ICU takes an empty name for the host's encoding, and a slash for a file's path.
    if (!name->empty() && name->find('/') == std::string::npos)
      converter->adoptInstead(ucnv_open(name->c_str(), &status));
    if (converter->isNull() != 0)
      return Error::invalid("{} is not an encoding such as UTF-8, UTF-16 or windows-1252",
                            cite(*name));
  }
  if (unknown == Unknown::kReplace) {
    ucnv_setSubstString(state.to.getAlias(), u"?", 1, &status);
  } else {
    ucnv_setToUCallBack(state.from.getAlias(), UCNV_TO_U_CALLBACK_STOP, nullptr, nullptr, nullptr,
                        &status);
    ucnv_setFromUCallBack(state.to.getAlias(), UCNV_FROM_U_CALLBACK_STOP, nullptr, nullptr, nullptr,
                          &status);
  }
  return result;
}

bool Transcoder::convert(std::string_view bytes, bool is_last, ByteBuffer& out) {
  State& state = *state_;
  const char* next = bytes.empty() ? "" : bytes.data();
  const char* end = next + bytes.size();
  UErrorCode status = U_BUFFER_OVERFLOW_ERROR;
  while (status == U_BUFFER_OVERFLOW_ERROR) {
    status = U_ZERO_ERROR;
    const size_t room = 2 * (end - next) + 64;
    char* to = out.room(room);
    ucnv_convertEx(state.to.getAlias(), state.from.getAlias(), &to, to + room, &next, end,
                   state.pivot.data(), &state.pivot_start, &state.pivot_end,
                   state.pivot.data() + state.pivot.size(), 0, static_cast<UBool>(is_last),
                   &status);
    out.commit(to);
  }
  if (U_FAILURE(status) != 0 && state.pivot_start < state.pivot_end) {
    // What was read before a bad byte is still waiting to be written.
    UErrorCode ignored = U_ZERO_ERROR;
    const size_t room = 4 * state.pivot.size();
    char* to = out.room(room);
    const UChar* waiting = state.pivot_start;
    ucnv_fromUnicode(state.to.getAlias(), &to, to + room, &waiting, state.pivot_end, nullptr, 1,
                     &ignored);
    out.commit(to);
  }
  return U_SUCCESS(status) != 0;
}

}  // namespace penstock
