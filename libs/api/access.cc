#include "api/access.h"

#include "api/paging.h"
#include "runtime/accounts.h"

namespace penstock::api {
namespace {

constexpr const char* kTokens = "token/";
constexpr const char* kFirstToken = "first-token";
constexpr const char* kAudit = "audit/";
constexpr int64_t kAuditDays = 400;
constexpr size_t kLongestNameBytes = 200;

std::string key_of(std::string_view secret) { return kTokens + sha256(secret); }

store::Change issue(v1::Token& token, const std::string& secret) {
  token.set_id(new_id());
  *token.mutable_created() = runtime::now();
  return {key_of(secret), token.SerializeAsString()};
}

}  // namespace

std::string Access::new_secret() { return "pst_" + to_hex(random_bytes(24)); }

Result<bool> Access::add_first_token(const std::string& secret) const {
  v1::Token token;
  token.set_owner("first administrator");
  token.set_role(v1::ADMIN);
  return store::commit_unless_changed(
      store_, std::array{store::Change{kFirstToken, "", 0}, issue(token, secret)});
}

Result<bool> Access::has_had_token() const { return TRY(store_.get(kFirstToken)).version != 0; }

Result<v1::Token> Access::find_token(std::string_view secret) const {
  const store::Item item = TRY(store_.get(key_of(secret)));
  if (item.version == 0)
    return Error::of(Error::Kind::kUnauthenticated, "the token is unknown, or has been revoked");
  return runtime::decode<v1::Token>(item);
}

Result<void> Access::put_audit_entry(const std::string& id, const v1::AuditEntry& entry) const {
  return store_.commit(std::array{store::Change{
      kAudit + id, entry.SerializeAsString(), {}, now_millis() + kAuditDays * kMillisPerDay}});
}

Result<v1::Token> Access::answer(const v1::CreateTokenRequest& request) const {
  const std::string& email = request.email();
  if (trim(request.owner()).empty()) return Error::invalid("a token needs its owner's name");
  if (std::ranges::count(email, '@') != 1 || email.starts_with('@') || email.ends_with('@') ||
      email.find_first_of(" \t\r\n<>,") != std::string::npos)
    return Error::invalid("a token needs its owner's e-mail address, not {}", cite(email));
  if (std::max({request.owner().size(), email.size(), request.connection().size()}) >
      kLongestNameBytes)
    return Error::invalid("a name or address may have at most {} bytes", kLongestNameBytes);
  if (!v1::Role_IsValid(request.role()) ||
      (request.role() == v1::STARTER) == request.connection().empty())
    return Error::invalid(
        "a token needs either a role (viewer, operator or admin) or one connection to start");
  v1::Token token;
  token.set_owner(request.owner());
  token.set_email(email);
  token.set_role(request.role());
  token.set_connection(request.connection());
  const std::string secret = new_secret();
  TRY(store_.commit(std::array{issue(token, secret)}));
  token.set_secret(secret);
  return token;
}

Result<v1::ListTokensReply> Access::answer(const v1::ListTokensRequest& request) const {
  return list_stored(store_, {kTokens}, request, &v1::ListTokensReply::add_tokens);
}

Result<google::protobuf::Empty> Access::answer(const v1::RevokeTokenRequest& request) const {
  std::optional<store::Change> removal;
  std::optional<store::Change> other_admin;
  bool is_admin = false;
  TRY(runtime::each_page(store_, {kTokens}, [&](std::vector<store::Item>& items) -> Result<bool> {
    for (const store::Item& item : items) {
      const auto token = TRY(runtime::decode<v1::Token>(item));
      if (token.id() == request.id()) {
        removal = {item.key};
        is_admin = token.role() == v1::ADMIN;
      } else if (token.role() == v1::ADMIN) {
        other_admin = store::Change::check(item);
      }
    }
    return true;
  }));
  if (!removal)
    return Error::of(Error::Kind::kNotFound, "there is no token {}", cite(request.id()));
  if (is_admin && !other_admin)
    return Error::conflict("this is the last admin's token").hint("create another first");
  TRY(store_.commit(is_admin ? std::vector{*removal, *other_admin} : std::vector{*removal}));
  return google::protobuf::Empty();
}

Result<v1::ListAuditReply> Access::answer(const v1::ListAuditRequest& request) const {
  return list_stored(store_, {.prefix = kAudit, .descending = true}, request,
                     &v1::ListAuditReply::add_entries);
}

}  // namespace penstock::api
