#pragma once

#include <chrono>
#include <mutex>

#include "api/access.h"
#include "runtime/runs.h"

namespace penstock::api {

// What every call passes, whichever way it came: the token, the rate limit, the role, the audit log
// and the metrics. Any thread may call it.
class Gate {
 public:
  Gate(store::Store& store, const Methods& methods, double calls_per_second)
      : access_(store), runs_(store), methods_(methods), calls_per_second_(calls_per_second) {}

  const Methods& methods() const { return methods_; }
  // `authorization` is the header's value.
  Result<v1::Token> admit(const Method& method, std::string_view authorization);
  Result<void> invoke(const Message& request, const Call& call, const Emit& emit) const;

 private:
  struct Allowance {
    double calls;
    std::chrono::steady_clock::time_point counted;
  };

  Result<v1::Token> identify(std::string_view authorization);
  bool is_news(const Method& method, const v1::Token& caller) const;

  const Access access_;
  const runtime::Runs runs_;
  const Methods& methods_;
  const double calls_per_second_;
  mutable std::mutex mutex_;
  mutable std::map<std::pair<const Method*, std::string>, std::chrono::steady_clock::time_point>
      refusals_;
  std::map<std::string, Allowance> allowances_;  // By token.
};

}  // namespace penstock::api
