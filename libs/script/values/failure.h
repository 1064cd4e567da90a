#pragma once

#include <fmt/core.h>

#include <string>

#include "script/values/value.h"

namespace penstock::script {

// Scripts have exceptions, so their evaluator does too. None leaves this library.
struct Failure {
  enum class Cause {
    kGeneral,
    kNullOperand,  // Conditions of ?:, ?? and ternaries take this and the next for null.
    kUndefined,
    kThrown,
    kFinal,     // A budget. The script cannot catch this or the next.
    kRejected,  // $ctx.error
  };

  std::string message;
  Cause cause = Cause::kGeneral;
  Value thrown;
};

[[noreturn]] void throw_failure(Failure::Cause cause, fmt::string_view text, fmt::format_args args);

template <class... Args>
[[noreturn, gnu::cold]] void fail(fmt::format_string<Args...> text, const Args&... args) {
  throw_failure(Failure::Cause::kGeneral, text, fmt::make_format_args(args...));
}

template <class... Args>
[[noreturn, gnu::cold]] void stop(fmt::format_string<Args...> text, const Args&... args) {
  throw_failure(Failure::Cause::kFinal, text, fmt::make_format_args(args...));
}

}  // namespace penstock::script
