#include "scheduler/queue.h"

#include "runtime/prepare.h"
#include "runtime/runs.h"

namespace penstock::scheduler {
namespace {

std::string queue_of(const std::string& connection) {
  return "queue/" + fingerprint(connection) + "/";
}
std::string slots_of(const std::string& connection) {
  return "slot/" + fingerprint(connection) + "/";
}
std::string key_of_slot(const v1::Ticket& ticket) {
  return slots_of(ticket.connection()) + std::to_string(ticket.slot());
}

}  // namespace

std::string Queue::key_of_waiting(const v1::Run& run) {
  return queue_of(run.connection()) + run.id();
}

store::Change Queue::join(const v1::Run& run, int concurrency) {
  v1::Ticket ticket;
  ticket.set_run(run.id());
  ticket.set_connection(run.connection());
  ticket.set_concurrency(std::max(concurrency, 1));
  return {key_of_waiting(run), ticket.SerializeAsString()};
}

std::string Queue::lock_of(const v1::Ticket& ticket) {
  return ticket.slot() == 0 ? ticket.connection()
                            : fmt::format("{}\n{}", ticket.connection(), ticket.slot());
}

Result<std::set<std::string>> Queue::connections() const {
  std::set<std::string> names;
  TRY(runtime::each_message<v1::Ticket>(store_, {"slot/"}, [&](const v1::Ticket& ticket) {
    names.insert(ticket.connection());
    return true;
  }));
  // A queue may be long, so this leaps from each to the next.
  for (store::Scan scan{.prefix = "queue/", .limit = 1};;) {
    const std::vector<store::Item> first = TRY(store_.scan(scan));
    if (first.empty()) return names;
    scan.after =
        queue_of(*names.insert(TRY(runtime::decode<v1::Ticket>(first[0])).connection()).first) +
        '~';
  }
}

Result<std::vector<store::Item>> Queue::slots(const std::string& connection) const {
  return store_.scan({.prefix = slots_of(connection), .limit = runtime::kMostConcurrency});
}

Result<store::Item> Queue::first_waiting(const std::string& connection) const {
  const std::vector<store::Item> first =
      TRY(store_.scan({.prefix = queue_of(connection), .limit = 1}));
  return first.empty() ? store::Item() : first[0];
}

Result<void> Queue::admit(const store::Item& waiting, const v1::Ticket& ticket) const {
  return store_.commit(
      std::array{store::Change{waiting.key, std::nullopt, waiting.version},
                 store::Change{key_of_slot(ticket), ticket.SerializeAsString(), 0}});
}

Result<void> Queue::release(const v1::Ticket& ticket) const {
  const store::Item slot = TRY(store_.get(key_of_slot(ticket)));
  if (TRY(runtime::decode<v1::Ticket>(slot)).run() != ticket.run()) return {};
  return store_.commit(std::array{store::Change{slot.key, std::nullopt, slot.version},
                                  set_wish(ticket.run(), std::nullopt)});
}

store::Change Queue::set_wish(const std::string& run, Wish wish) {
  return {"wish/" + run, wish ? std::optional(v1::Run::State_Name(*wish)) : std::nullopt};
}

Result<Queue::Wish> Queue::wish(const std::string& run) const {
  v1::Run::State state{};
  const std::string name = TRY(store_.get("wish/" + runtime::whole_id(run))).value;
  return v1::Run::State_Parse(name, &state) ? Wish(state) : std::nullopt;
}

}  // namespace penstock::scheduler
