#include "scheduler/catalog.h"

#include "api/paging.h"
#include "config/secrets.h"
#include "penstock/v1/state.pb.h"
#include "runtime/accounts.h"

// What the kinds share, and secrets.
namespace penstock::scheduler {
namespace {

using runtime::Vault;

Result<v1::SecretInfo> describe_secret(const store::Item& item) {
  const auto sealed = TRY(runtime::decode<v1::SealedSecret>(item));
  v1::SecretInfo info;
  info.set_name(item.key.substr(std::string_view(Vault::kPrefix).size()));
  info.set_key_id(sealed.key_id());
  info.mutable_changed()->set_seconds(sealed.changed_millis() / 1000);
  return info;
}

Result<bool> check_unused(api::Message& settings, const std::string& owner,
                          const std::string& name) {
  TRY(config::each_secret(settings, [&](const v1::Secret& secret, const std::string& /*path*/) {
    return secret.secret() == name
               ? Error::conflict("{} uses the secret {}", cite(owner), cite(name))
               : Result<void>();
  }));
  return true;
}

}  // namespace

void Catalog::offer(api::Methods& methods) {
  methods.add<v1::PutSystemRequest, v1::GetSystemRequest, v1::ListSystemsRequest,
              v1::DeleteSystemRequest, v1::DiscoverRequest, v1::PutSecretRequest,
              v1::ListSecretsRequest, v1::DeleteSecretRequest, v1::RotateSecretsRequest,
              v1::PutConnectionRequest, v1::GetConnectionRequest, v1::ListConnectionsRequest,
              v1::ListRevisionsRequest, v1::DeleteConnectionRequest, v1::ValidateRequest,
              v1::PreviewRequest>(*this);
}

Result<void> Catalog::check_name(const char* kind, const std::string& name) {
  constexpr size_t kLongestBytes = 200;
  if (!trim(name).empty() && name.size() <= kLongestBytes && printable(name) == name &&
      name.find_first_of("/\t\n") == std::string::npos)
    return {};
  return Error::invalid(
      "a {}'s name needs 1 to {} bytes, with no / or control character, unlike {}", kind,
      kLongestBytes, cite(name));
}

Result<store::Item> Catalog::find(const char* prefix, const std::string& name) const {
  store::Item item = TRY(store_.get(prefix + name));
  if (item.version != 0) return item;
  std::string_view kind = prefix;
  kind.remove_suffix(1);
  return Error::of(Error::Kind::kNotFound, "there is no {} {}", kind, cite(name))
      .hint(fmt::format("`penstock {}s list` shows them", kind));
}

Result<std::vector<store::Change>> Catalog::seal_secrets(api::Message& settings,
                                                         const std::string& owner) const {
  std::vector<store::Change> changes;
  TRY(config::each_secret(
      settings, [&](v1::Secret& secret, const std::string& path) -> Result<void> {
        if (!secret.has_plain()) return {};
        const std::string name = owner + ":" + path;
        if (const auto old = vault_.reveal(name); !old || *old != secret.plain())
          changes.push_back(TRY(vault_.seal(name, secret.plain())));
        secret.set_secret(name);
        return {};
      }));
  return changes;
}

Result<v1::SecretInfo> Catalog::answer(const v1::PutSecretRequest& request) const {
  constexpr size_t kLongestBytes = 1 << 20;
  TRY(check_name("secret", request.name()));
  if (request.value().empty() || request.value().size() > kLongestBytes)
    return Error::invalid("a secret needs a value, of at most 1 MiB");
  const store::Change change = TRY(vault_.seal(request.name(), request.value()));
  TRY(store_.commit({&change, 1}));
  return describe_secret({change.key, *change.value});
}

Result<v1::ListSecretsReply> Catalog::answer(const v1::ListSecretsRequest& request) const {
  return api::make_page<v1::ListSecretsReply>(
      store_, {Vault::kPrefix}, request, [](const store::Item& item, auto& reply) -> Result<void> {
        *reply.add_secrets() = TRY(describe_secret(item));
        return {};
      });
}

Result<Catalog::Empty> Catalog::answer(const v1::DeleteSecretRequest& request) const {
  const store::Item item = TRY(find(Vault::kPrefix, request.name()));
  TRY(runtime::each_message<v1::StoredSystem>(store_, {kSystems}, [&](auto& stored) {
    return check_unused(stored, stored.system().name(), request.name());
  }));
  TRY(runtime::each_message<v1::StoredConnection>(store_, {kConnections}, [&](auto& stored) {
    return check_unused(stored, stored.connection().name(), request.name());
  }));
  TRY(store_.commit(std::array{store::Change{item.key}}));
  return Empty();
}

Result<v1::Count> Catalog::answer(const v1::RotateSecretsRequest& /*request*/) const {
  v1::Count count;
  count.set_count(TRY(vault_.rotate()));
  return count;
}

}  // namespace penstock::scheduler
