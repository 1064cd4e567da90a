#include <google/protobuf/util/message_differencer.h>

#include "api/paging.h"
#include "config/confinement.h"
#include "config/settings.h"
#include "runtime/accounts.h"
#include "runtime/prepare.h"
#include "runtime/trial.h"
#include "scheduler/catalog.h"

namespace penstock::scheduler {
namespace {

store::Scan revisions_of(const std::string& name) {
  return {.prefix = "revision/" + fingerprint(name) + "/", .descending = true};
}
std::string key_of_revision(const std::string& name, int64_t revision) {
  return fmt::format("{}{:010}", revisions_of(name).prefix, revision);
}

// The connectors test each file again when they open it; this finds the mistake earlier.
Result<void> check_paths(config::ConnectionFile& file) {
  return config::each_part(
      file.connection, file.place, [&](const api::Message& part, const config::Place& place) {
        const auto* settings = dynamic_cast<const v1::FileSettings*>(&part);
        // A source's file may be no more than a name for payloads.
        if (settings == nullptr || (place.path() == "source.file" && !config::has_roots()))
          return Result<void>();
        return (place / "path")
            .check(config::check_path(
                settings->path() == "-" ? "-" : resolve_path(file.folder, settings->path())));
      });
}

// The mistake lies in the request, whatever kind it would be in a run.
template <class T>
Result<T> blame_request(Result<T> outcome) {
  if (outcome || outcome.error().kind() != Error::Kind::kFatal) return outcome;
  return outcome.error().as(Error::Kind::kInvalid);
}

}  // namespace

Result<v1::StoredConnection> Catalog::connection(const std::string& name) const {
  return runtime::decode<v1::StoredConnection>(TRY(find(kConnections, name)));
}

// An entry is never removed, so it counts only while its connection still has the alias.
Result<std::string> Catalog::name_for(const std::string& name_or_alias) const {
  if (!parse_integer<int64_t>(name_or_alias) ||
      TRY(store_.get(kConnections + name_or_alias)).version != 0)
    return name_or_alias;
  return TRY(holder_of(TRY(store_.get(kAliases + name_or_alias)))).value_or(name_or_alias);
}

Result<std::optional<std::string>> Catalog::holder_of(const store::Item& alias) const {
  const auto stored =
      TRY(runtime::decode<v1::StoredConnection>(TRY(store_.get(kConnections + alias.value))));
  if (alias.version == 0 || alias.key != kAliases + std::to_string(stored.connection().alias()))
    return std::nullopt;
  return alias.value;
}

Result<config::ConnectionFile> Catalog::assemble(v1::Connection connection,
                                                 const std::string& folder,
                                                 const v1::Origin& origin) const {
  config::ConnectionFile file{.connection = std::move(connection),
                              .folder = TRY(config::folder_in_root(folder))};
  if (!origin.file().empty())
    file.place = config::Place(std::make_shared<config::Place::Lines>(
        config::Place::Lines{origin.file(), {origin.lines().begin(), origin.lines().end()}}));
  TRY(config::check_like_file(file.connection, file.place));
  config::fill_defaults(file.connection);
  for (const std::string& name : config::systems_used_by(file.connection)) {
    if (const store::Item item = TRY(store_.get(kSystems + name)); item.version != 0)
      file.systems.push_back(TRY(runtime::decode<v1::StoredSystem>(item)).system());
  }
  return file;
}

Result<v1::StoredConnection> Catalog::answer(const v1::PutConnectionRequest& request,
                                             const api::Call& call) const {
  config::ConnectionFile file =
      TRY(assemble(request.connection(), request.folder(), request.origin()));
  const std::string name = file.connection.name();
  const std::vector<std::string> warnings = TRY(runtime::check_connection(file)).warnings;
  TRY((file.place / "name").check(check_name("connection", name)));
  TRY(check_paths(file));
  std::vector<store::Change> changes = TRY(seal_secrets(file.connection, "connection:" + name));
  const store::Item item = TRY(store_.get(kConnections + name));
  auto stored = TRY(runtime::decode<v1::StoredConnection>(item));
  if (!changes.empty() || stored.folder() != request.folder() ||
      !google::protobuf::util::MessageDifferencer::Equals(stored.connection(), file.connection)) {
    TRY(check_revision(request, name, stored.revision()));
    if (file.connection.alias() > 0) {
      const store::Item alias = TRY(store_.get(kAliases + std::to_string(file.connection.alias())));
      if (const std::string holder = TRY(holder_of(alias)).value_or(name); holder != name)
        return (file.place / "alias").error("the connection {} has this alias", cite(holder));
      changes.push_back({alias.key, name, alias.version});
    }
    // The numbers go on after a deletion, as old runs name them.
    store::Scan newest = revisions_of(name);
    newest.limit = 1;
    for (const store::Item& revision : TRY(store_.scan(newest)))
      stored = TRY(runtime::decode<v1::StoredConnection>(revision));
    stored.set_revision(stored.revision() + 1);
    *stored.mutable_connection() = file.connection;
    stored.set_folder(request.folder());
    *stored.mutable_changed() = runtime::now();
    stored.set_changed_by(api::describe(call.caller));
    changes.push_back({item.key, stored.SerializeAsString(), item.version});
    changes.push_back({key_of_revision(name, stored.revision()), stored.SerializeAsString(), 0});
    // If another change came in between, this one is judged anew.
    if (!TRY(store::commit_unless_changed(store_, changes))) return answer(request, call);
  }
  stored.mutable_warnings()->Assign(warnings.begin(), warnings.end());
  return stored;
}

Result<v1::StoredConnection> Catalog::answer(const v1::GetConnectionRequest& request) const {
  if (request.revision() == 0) return connection(request.name());
  const store::Item item = TRY(store_.get(key_of_revision(request.name(), request.revision())));
  if (item.version == 0)
    return Error::of(Error::Kind::kNotFound, "there is no revision {} of {}", request.revision(),
                     cite(request.name()));
  return runtime::decode<v1::StoredConnection>(item);
}

Result<v1::ListConnectionsReply> Catalog::answer(const v1::ListConnectionsRequest& request) const {
  return api::list_stored(store_, {kConnections}, request,
                          &v1::ListConnectionsReply::add_connections);
}

Result<v1::ListConnectionsReply> Catalog::answer(const v1::ListRevisionsRequest& request) const {
  auto reply = TRY(api::list_stored(store_, revisions_of(request.name()), request,
                                    &v1::ListConnectionsReply::add_connections));
  if (reply.connections().empty()) TRY(find(kConnections, request.name()));
  return reply;
}

Result<Catalog::Empty> Catalog::answer(const v1::DeleteConnectionRequest& request) const {
  TRY(store_.commit(std::array{store::Change{TRY(find(kConnections, request.name())).key}}));
  return Empty();
}

Result<v1::ValidateReply> Catalog::answer(const v1::ValidateRequest& request) const {
  config::ConnectionFile file =
      TRY(assemble(request.connection(), request.folder(), request.origin()));
  auto reply = TRY(blame_request(runtime::validate(file)));
  TRY(check_paths(file));
  return reply;
}

Result<v1::PreviewReply> Catalog::answer(const v1::PreviewRequest& request) const {
  if (request.records() < 0 || request.records() > 1000)
    return Error::invalid("a preview shows at most 1000 records");
  return blame_request(runtime::preview(TRY(assemble(request.connection(), request.folder())),
                                        request.records() == 0 ? 10 : request.records()));
}

}  // namespace penstock::scheduler
