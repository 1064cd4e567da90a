#pragma once

#include <fmt/core.h>

#include <memory>
#include <optional>
#include <string>
#include <utility>

namespace penstock {

// A failure of the outside world or of the user's input. Our own bugs use PENSTOCK_CHECK.
class [[nodiscard]] Error {
 public:
  enum class Kind {
    kInvalid,    // The request or the connection is wrong; nothing was started.
    kBadRecord,  // One record goes to the failure queue.
    kConflict,   // Someone else changed or owns the thing.
    kTransient,  // Trying again may work.
    kFatal,      // The run stops.
    // Only for API calls.
    kNotFound,
    kUnauthenticated,
    kDenied,
    kOverLimit,
  };

  Error(Kind kind, std::string message, std::string hint = "");

  template <class... Args>
  static Error invalid(fmt::format_string<Args...> text, const Args&... args) {
    return make(Kind::kInvalid, text, fmt::make_format_args(args...));
  }
  template <class... Args>
  static Error bad_record(fmt::format_string<Args...> text, const Args&... args) {
    return make(Kind::kBadRecord, text, fmt::make_format_args(args...));
  }
  template <class... Args>
  static Error conflict(fmt::format_string<Args...> text, const Args&... args) {
    return make(Kind::kConflict, text, fmt::make_format_args(args...));
  }
  template <class... Args>
  static Error fatal(fmt::format_string<Args...> text, const Args&... args) {
    return make(Kind::kFatal, text, fmt::make_format_args(args...));
  }
  template <class... Args>
  static Error transient(fmt::format_string<Args...> text, const Args&... args) {
    return make(Kind::kTransient, text, fmt::make_format_args(args...));
  }
  template <class... Args>
  static Error of(Kind kind, fmt::format_string<Args...> text, const Args&... args) {
    return make(kind, text, fmt::make_format_args(args...));
  }
  // Describes errno.
  static Error system(std::string_view action, std::string_view subject);

  // Puts a place in front of the message.
  template <class... Args>
  Error within(fmt::format_string<Args...> place, const Args&... args) const {
    return prefixed(place, fmt::make_format_args(args...));
  }
  // Says what to try; an empty text leaves the error as it is.
  Error hint(std::string text) const;
  Error as(Kind kind) const;

  Kind kind() const { return details_->kind; }
  const std::string& message() const { return details_->message; }
  // The message, and the hint on a line of its own.
  std::string describe() const;

 private:
  template <class T>
  friend class Result;
  struct Details {
    Kind kind;
    std::string message;
    std::string hint;
  };

  Error() = default;  // Stands for success, within a Result.
  static Error make(Kind kind, fmt::string_view text, fmt::format_args args);
  Error prefixed(fmt::string_view place, fmt::format_args args) const;

  std::shared_ptr<const Details> details_;  // Keeps a Result small.
};

template <class T>
class [[nodiscard]] Result {
 public:
  template <class From = T>
    requires(std::is_constructible_v<T, From> && !std::is_same_v<std::decay_t<From>, Error> &&
             !std::is_same_v<std::decay_t<From>, Result>)
  Result(From&& value) : value_(std::in_place, std::forward<From>(value)) {}
  Result(Error error) : error_(std::move(error)) {}

  explicit operator bool() const { return value_.has_value(); }
  T& operator*() { return value_.value(); }
  const T& operator*() const { return value_.value(); }
  T* operator->() { return &**this; }
  const T* operator->() const { return &**this; }
  T take() { return std::move(**this); }
  const Error& error() const { return error_; }

 private:
  std::optional<T> value_;
  Error error_;
};

template <>
class [[nodiscard]] Result<void> {
 public:
  Result() = default;
  Result(Error error) : error_(std::move(error)) {}

  explicit operator bool() const { return !error_.details_; }
  void take() const {}
  const Error& error() const { return error_; }

 private:
  Error error_;
};

[[noreturn]] void check_failed(const char* condition, const char* file, int line);

// Lets a unique_ptr own the handle of a C library.
template <auto Free>
struct FreeWith {
  void operator()(auto* handle) const { Free(handle); }
};

}  // namespace penstock

// Gives a Result's value, or returns its error from the calling function.
#define TRY(...)                      \
  ({                                  \
    auto&& tried = (__VA_ARGS__);     \
    if (!tried) return tried.error(); \
    tried.take();                     \
  })

// As TRY, putting a place in front of the error.
#define TRY_WITHIN(result, ...)                           \
  ({                                                      \
    auto&& tried = (result);                              \
    if (!tried) return tried.error().within(__VA_ARGS__); \
    tried.take();                                         \
  })

#define PENSTOCK_CHECK(condition) \
  ((condition) ? void() : ::penstock::check_failed(#condition, __FILE__, __LINE__))
