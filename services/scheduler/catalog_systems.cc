#include <google/protobuf/util/message_differencer.h>

#include "api/paging.h"
#include "config/confinement.h"
#include "config/secrets.h"
#include "config/settings.h"
#include "connectors/sql/catalog.h"
#include "runtime/accounts.h"
#include "scheduler/catalog.h"

namespace penstock::scheduler {

Result<v1::StoredSystem> Catalog::answer(const v1::PutSystemRequest& request,
                                         const api::Call& call) const {
  v1::System system = request.system();
  const config::Place place = config::Place() / "system";
  TRY(config::check_like_file(system, place));
  TRY(config::check_system(system, place));
  TRY(check_name("system", system.name()));
  TRY(config::each_secret(system,
                          [&](const v1::Secret& secret, const std::string& path) -> Result<void> {
                            TRY_WITHIN(config::reveal(secret, TRY(config::folder_in_root(""))),
                                       "system {}: {}", cite(system.name()), path);
                            return {};
                          }));
  std::vector<store::Change> changes = TRY(seal_secrets(system, "system:" + system.name()));
  const store::Item item = TRY(store_.get(kSystems + system.name()));
  auto stored = TRY(runtime::decode<v1::StoredSystem>(item));
  if (changes.empty() &&
      google::protobuf::util::MessageDifferencer::Equals(stored.system(), system))
    return stored;
  TRY(check_revision(request, system.name(), stored.revision()));
  *stored.mutable_system() = system;
  stored.set_revision(stored.revision() + 1);
  *stored.mutable_changed() = runtime::now();
  stored.set_changed_by(api::describe(call.caller));
  changes.push_back({item.key, stored.SerializeAsString(), item.version});
  // If another change came in between, this one is judged anew.
  return TRY(store::commit_unless_changed(store_, changes)) ? stored : answer(request, call);
}

Result<v1::StoredSystem> Catalog::answer(const v1::GetSystemRequest& request) const {
  return runtime::decode<v1::StoredSystem>(TRY(find(kSystems, request.name())));
}

Result<v1::ListSystemsReply> Catalog::answer(const v1::ListSystemsRequest& request) const {
  return api::list_stored(store_, {kSystems}, request, &v1::ListSystemsReply::add_systems);
}

Result<Catalog::Empty> Catalog::answer(const v1::DeleteSystemRequest& request) const {
  const store::Item item = TRY(find(kSystems, request.name()));
  TRY(runtime::each_message<v1::StoredConnection>(
      store_, {kConnections}, [&](const v1::StoredConnection& stored) -> Result<bool> {
        if (std::ranges::count(config::systems_used_by(stored.connection()), request.name()) == 0)
          return true;
        return Error::conflict("the connection {} uses the system {}",
                               cite(stored.connection().name()), cite(request.name()));
      }));
  std::vector<store::Change> removals{{item.key, std::nullopt, item.version}};
  v1::System system = TRY(runtime::decode<v1::StoredSystem>(item)).system();
  TRY(config::each_secret(system, [&](const v1::Secret& secret, const std::string& path) {
    if (secret.secret() == fmt::format("system:{}:{}", system.name(), path))
      removals.push_back({runtime::Vault::kPrefix + secret.secret()});
    return Result<void>();
  }));
  TRY(store_.commit(removals));
  return Empty();
}

Result<v1::DiscoverReply> Catalog::answer(const v1::DiscoverRequest& request) const {
  namespace sql = connectors::sql;
  const auto stored = TRY(runtime::decode<v1::StoredSystem>(TRY(find(kSystems, request.name()))));
  const auto session = TRY(sql::connect(stored.system(), TRY(config::folder_in_root(""))));
  const size_t size = TRY(api::page_size_of(request));
  const std::vector<v1::Table> tables =
      request.table().empty()
          ? TRY(sql::describe_range(*session, TRY(api::from_page_token(request.page_token())),
                                    size + 1))
          : std::vector{TRY(sql::describe_table(*session, request.table()))};
  v1::DiscoverReply reply;
  for (const v1::Table& table : std::span(tables).first(std::min(size, tables.size())))
    *reply.add_tables() = table;
  if (tables.size() > size) reply.set_next_page_token(api::to_page_token(tables[size - 1].name()));
  return reply;
}

}  // namespace penstock::scheduler
