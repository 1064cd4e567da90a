#include "api/gate.h"

#include "base/text.h"
#include "runtime/accounts.h"
#include "telemetry/log.h"
#include "telemetry/metrics.h"

namespace penstock::api {
namespace {

template <class T>
Result<T> counted(const Method& method, Result<T> outcome) {
  const char* code = outcome ? "OK" : status_of(outcome.error()).name;
  telemetry::record(telemetry::Metric::kApiCalls, 1, {method.name(), code});
  telemetry::log(telemetry::Level::kDebug, "call", {{"method", method.name()}, {"code", code}});
  return outcome;
}

// A request's first field names what it is about, or holds that. No secret is ever first.
std::string subject_of(const Message& request) {
  if (request.GetDescriptor()->field_count() == 0) return "";
  const auto* first = request.GetDescriptor()->field(0);
  const auto& access = *request.GetReflection();
  if (first->message_type() != nullptr) return subject_of(access.GetMessage(request, first));
  if (first->type() == google::protobuf::FieldDescriptor::TYPE_INT32)
    return std::to_string(access.GetInt32(request, first));
  return valid_utf8(access.GetString(request, first).substr(0, 200));
}

Result<void> check_role(const Method& method, const v1::Token& caller) {
  if (caller.role() >= route_of(method).role() ||
      (caller.role() == v1::STARTER && route_of(method).for_starters()))
    return {};
  return Error::of(Error::Kind::kDenied, "{} needs the role {}, and this token's is {}",
                   method.name(), ascii_lower(v1::Role_Name(route_of(method).role())),
                   ascii_lower(v1::Role_Name(caller.role())));
}

}  // namespace

Result<v1::Token> Gate::identify(std::string_view authorization) {
  if (!equals_ignoring_case(take_until(authorization, ' '), "Bearer") ||
      trim(authorization).empty())
    return Error::of(Error::Kind::kUnauthenticated, "the call needs a token")
        .hint("send `Authorization: Bearer TOKEN`; the command takes PENSTOCK_TOKEN");
  v1::Token token = TRY(access_.find_token(trim(authorization)));
  const auto now = std::chrono::steady_clock::now();
  const std::lock_guard lock(mutex_);
  Allowance& left =
      allowances_.try_emplace(token.id(), Allowance{calls_per_second_, now}).first->second;
  left.calls = std::min(
      calls_per_second_,
      left.calls +
          calls_per_second_ *
              std::max(
                  0.0,
                  std::chrono::duration<double>(now - std::exchange(left.counted, now)).count()));
  if (left.calls < 1)
    return Error::of(Error::Kind::kOverLimit, "a token may make {} calls a second",
                     calls_per_second_)
        .hint("the server's --rate-limit sets that");
  left.calls -= 1;
  return token;
}

Result<v1::Token> Gate::admit(const Method& method, std::string_view authorization) {
  Result<v1::Token> token = identify(authorization);
  return token ? token : counted(method, token);
}

// Once a minute is enough to show it, and keeps the weakest token from filling the store.
bool Gate::is_news(const Method& method, const v1::Token& caller) const {
  const auto now = std::chrono::steady_clock::now();
  const std::lock_guard lock(mutex_);
  auto& quiet_until = refusals_[{&method, caller.id()}];
  if (now < quiet_until) return false;
  quiet_until = now + std::chrono::minutes(1);
  return true;
}

Result<void> Gate::invoke(const Message& request, const Call& call, const Emit& emit) const {
  const Method& method = method_of(*request.GetDescriptor());
  const Result<void> allowed = check_role(method, call.caller);
  const auto perform = [&] {
    return allowed ? methods_.all().at(&method)(request, call, emit) : allowed;
  };
  if (!route_of(method).audited() || (!allowed && !is_news(method, call.caller)))
    return counted(method, perform());
  v1::AuditEntry entry;
  *entry.mutable_time() = runtime::now();
  entry.set_token(call.caller.id());
  entry.set_owner(call.caller.owner());
  entry.set_email(call.caller.email());
  entry.set_method(method.name());
  entry.set_subject(subject_of(request));
  // It would mean another run by the time that someone reads it.
  if (allowed && entry.subject() == "last" && request.GetDescriptor()->field(0)->name() == "run")
    entry.set_subject(TRY(runs_.newest()));
  // Beforehand, so that no crash leaves a change without its entry.
  const std::string id = new_id();
  Result<void> outcome = access_.put_audit_entry(id, entry);
  if (outcome) outcome = perform();
  if (!outcome) {
    entry.set_error(valid_utf8(outcome.error().message()));
    telemetry::warn_if_failed(access_.put_audit_entry(id, entry));
  }
  return counted(method, outcome);
}

}  // namespace penstock::api
