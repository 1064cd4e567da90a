#include "base/result.h"

#include <cerrno>
#include <cstdlib>
#include <system_error>

namespace penstock {

Error::Error(Kind kind, std::string message, std::string hint)
    : details_(std::make_shared<Details>(Details{kind, std::move(message), std::move(hint)})) {}

Error Error::make(Kind kind, fmt::string_view text, fmt::format_args args) {
  return {kind, fmt::vformat(text, args)};
}

Error Error::system(std::string_view action, std::string_view subject) {
  return fatal("cannot {} {}: {}", action, subject, std::generic_category().message(errno));
}

Error Error::prefixed(fmt::string_view place, fmt::format_args args) const {
  return {kind(), fmt::vformat(place, args) + ": " + message(), details_->hint};
}

Error Error::hint(std::string text) const {
  return text.empty() ? *this : Error(kind(), message(), std::move(text));
}

Error Error::as(Kind kind) const { return {kind, message(), details_->hint}; }

std::string Error::describe() const {
  return details_->hint.empty() ? message() : message() + "\n  hint: " + details_->hint;
}

void check_failed(const char* condition, const char* file, int line) {
  fmt::print(stderr, "{}:{}: internal error: expected {}\n", file, line, condition);
  std::abort();
}

}  // namespace penstock
