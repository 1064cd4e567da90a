#pragma once

#include "api/methods.h"
#include "base/text.h"
#include "config/yaml.h"
#include "runtime/vault.h"

namespace penstock::scheduler {

// The stored systems, secrets and connections, and their API. Each kind has a source file.
class Catalog {
 public:
  using Empty = google::protobuf::Empty;

  Catalog(store::Store& store, const runtime::Vault& vault) : store_(store), vault_(vault) {}

  void offer(api::Methods& methods);
  Result<v1::StoredConnection> connection(const std::string& name) const;
  // The name of the connection that has this alias, unless one has it as its name; else the text.
  Result<std::string> name_for(const std::string& name_or_alias) const;
  // The connection with the systems that it uses, as if they had come from one file.
  Result<config::ConnectionFile> assemble(v1::Connection connection, const std::string& folder,
                                          const v1::Origin& origin = {}) const;

  Result<v1::StoredSystem> answer(const v1::PutSystemRequest& request, const api::Call& call) const;
  Result<v1::StoredSystem> answer(const v1::GetSystemRequest& request) const;
  Result<v1::ListSystemsReply> answer(const v1::ListSystemsRequest& request) const;
  Result<Empty> answer(const v1::DeleteSystemRequest& request) const;
  Result<v1::DiscoverReply> answer(const v1::DiscoverRequest& request) const;
  Result<v1::SecretInfo> answer(const v1::PutSecretRequest& request) const;
  Result<v1::ListSecretsReply> answer(const v1::ListSecretsRequest& request) const;
  Result<Empty> answer(const v1::DeleteSecretRequest& request) const;
  Result<v1::Count> answer(const v1::RotateSecretsRequest& request) const;

  Result<v1::StoredConnection> answer(const v1::PutConnectionRequest& request,
                                      const api::Call& call) const;
  Result<v1::StoredConnection> answer(const v1::GetConnectionRequest& request) const;
  Result<v1::ListConnectionsReply> answer(const v1::ListConnectionsRequest& request) const;
  Result<v1::ListConnectionsReply> answer(const v1::ListRevisionsRequest& request) const;
  Result<Empty> answer(const v1::DeleteConnectionRequest& request) const;
  Result<v1::ValidateReply> answer(const v1::ValidateRequest& request) const;
  Result<v1::PreviewReply> answer(const v1::PreviewRequest& request) const;

 private:
  static constexpr const char* kAliases = "alias/";
  static constexpr const char* kSystems = "system/";
  static constexpr const char* kConnections = "connection/";

  static Result<void> check_name(const char* kind, const std::string& name);
  static Result<void> check_revision(const auto& request, const std::string& name, int64_t latest) {
    if (!request.has_expected_revision() || request.expected_revision() == latest) return {};
    return Error::conflict("{} is at revision {}, not {}", cite(name), latest,
                           request.expected_revision());
  }
  Result<std::optional<std::string>> holder_of(const store::Item& alias) const;
  // A kNotFound if there is none.
  Result<store::Item> find(const char* prefix, const std::string& name) const;
  // Replaces each plain secret by a stored one, and gives the changes for those that are new.
  Result<std::vector<store::Change>> seal_secrets(api::Message& settings,
                                                  const std::string& owner) const;

  store::Store& store_;
  const runtime::Vault& vault_;
};

}  // namespace penstock::scheduler
