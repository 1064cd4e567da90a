#pragma once

#include "api/methods.h"
#include "store/store.h"

namespace penstock::api {

// Tokens and the audit log. The store holds only a token's hash.
class Access {
 public:
  explicit Access(store::Store& store) : store_(store) {}

  void offer(Methods& methods) {
    methods.add<v1::CreateTokenRequest, v1::ListTokensRequest, v1::RevokeTokenRequest,
                v1::ListAuditRequest>(*this);
  }
  static std::string new_secret();
  // False if there has been a first token before.
  Result<bool> add_first_token(const std::string& secret) const;
  Result<bool> has_had_token() const;
  Result<v1::Token> find_token(std::string_view secret) const;
  Result<void> put_audit_entry(const std::string& id, const v1::AuditEntry& entry) const;

  Result<v1::Token> answer(const v1::CreateTokenRequest& request) const;
  Result<v1::ListTokensReply> answer(const v1::ListTokensRequest& request) const;
  Result<google::protobuf::Empty> answer(const v1::RevokeTokenRequest& request) const;
  Result<v1::ListAuditReply> answer(const v1::ListAuditRequest& request) const;

 private:
  store::Store& store_;
};

}  // namespace penstock::api
