#include "server/control.h"

#include "base/text.h"
#include "telemetry/log.h"
#include "telemetry/metrics.h"

namespace penstock::server {

void Control::drain() {
  draining_ = true;
  std::call_once(drained_, [&] {
    telemetry::log(telemetry::Level::kInfo, "draining");
    for (runtime::Service* service : services_) service->drain();
  });
}

void Control::probe() {
  const auto stored = context_.store.get("probe");
  const Result<void> reachable = stored ? context_.bus.check_reachable() : stored.error();
  const std::lock_guard lock(mutex_);
  problem_ = reachable ? "" : reachable.error().message();
}

std::string Control::problem() const {
  const std::lock_guard lock(mutex_);
  return draining_ ? "it is draining" : problem_;
}

bool Control::is_idle() const {
  return std::ranges::all_of(
      services_, [](const runtime::Service* service) { return service->backlog() == 0; });
}

void Control::record_backlogs() const {
  for (const runtime::Service* service : services_)
    telemetry::record(telemetry::Metric::kBacklog, static_cast<double>(service->backlog()),
                      {service->name()});
}

Result<v1::Status> Control::answer(const v1::GetStatusRequest& /*request*/) const {
  v1::Status status;
  status.set_version(PENSTOCK_VERSION);
  for (const runtime::Service* service : services_) {
    v1::Status::Service& shown = *status.add_services();
    shown.set_name(service->name());
    shown.set_backlog(static_cast<int64_t>(service->backlog()));
    shown.set_concurrency(static_cast<int32_t>(service->concurrency()));
  }
  status.set_draining(draining_);
  status.set_problem(problem());
  status.set_log_level(telemetry::log_level());
  return status;
}

Result<v1::Status> Control::answer(const v1::DrainRequest& /*request*/) {
  drain();
  return answer(v1::GetStatusRequest());
}

Result<v1::Status> Control::answer(const v1::SetConcurrencyRequest& request) const {
  if (request.concurrency() < 1 || request.concurrency() > 1024)
    return Error::invalid("the concurrency must be from 1 to 1024");
  if (request.service().empty() && services_.size() > 1)
    return Error::invalid("this process has several services, so name one");
  const auto named = std::ranges::find_if(services_, [&](const runtime::Service* service) {
    return request.service().empty() || request.service() == service->name();
  });
  if (named == services_.end())
    return Error::invalid("this process has no service {}", cite(request.service()));
  (*named)->set_concurrency(request.concurrency());
  if ((*named)->concurrency() != static_cast<size_t>(request.concurrency()))
    return Error::invalid("the {}'s concurrency is always {}", (*named)->name(),
                          (*named)->concurrency());
  return answer(v1::GetStatusRequest());
}

Result<v1::Status> Control::answer(const v1::SetLogLevelRequest& request) const {
  TRY(telemetry::set_log_level(request.level()));
  return answer(v1::GetStatusRequest());
}

}  // namespace penstock::server
