#include "base/text.h"
#include "penstock/client.h"

// The commands about tokens, the audit log and a server's process.
namespace penstock::cli {
namespace {

Result<Exit> control(const Options& options, const api::Message& request) {
  if (options.server.empty()) return Error::invalid("this command needs --server");
  const auto status = TRY(TRY(open_api(options))->ask<v1::Status>(request));
  std::vector<std::vector<std::string>> rows{{"service", "backlog", "concurrency"}};
  for (const auto& service : status.services())
    rows.push_back(
        {service.name(), std::to_string(service.backlog()), std::to_string(service.concurrency())});
  print(options.json ? config::to_json(status)
                     : printable(fmt::format(
                           "version {}, log level {}, {}\n{}", status.version(), status.log_level(),
                           status.problem().empty() ? "ready" : "not ready: " + status.problem(),
                           to_table(rows, 1))));
  return Exit::kDone;
}

}  // namespace

Result<Exit> create_token(const Options& options) {
  v1::CreateTokenRequest request;
  request.set_owner(options.owner);
  request.set_email(options.email);
  request.set_connection(options.connection);
  for (const v1::Role role : {v1::VIEWER, v1::OPERATOR, v1::ADMIN}) {
    if (equals_ignoring_case(options.role, v1::Role_Name(role))) request.set_role(role);
  }
  const auto token = TRY(TRY(open_api(options, true))->ask<v1::Token>(request));
  say(fmt::format("Made token {}. Its secret is shown only now.", token.id()));
  print(options.json ? config::to_json(token) : token.secret());
  return Exit::kDone;
}

Result<Exit> list_tokens(const Options& options) {
  return print_list(options, v1::ListTokensRequest(), &v1::ListTokensReply::tokens,
                    {"token", "owner", "role", "connection", "created"}, 5,
                    [](const v1::Token& token) {
                      return std::vector{token.id(), api::describe(token),
                                         ascii_lower(v1::Role_Name(token.role())),
                                         token.connection(), to_seconds(token.created())};
                    });
}

Result<Exit> revoke_token(const Options& options) {
  v1::RevokeTokenRequest request;
  request.set_id(options.name);
  return perform<google::protobuf::Empty>(options, request,
                                          [](const auto& /*reply*/) { return "Revoked it."; });
}

Result<Exit> show_audit(const Options& options) {
  return print_list(options, v1::ListAuditRequest(), &v1::ListAuditReply::entries,
                    {"time", "who", "did", "to", "error"}, 5, [](const v1::AuditEntry& entry) {
                      return std::vector{to_seconds(entry.time()), entry.owner(), entry.method(),
                                         entry.subject(), entry.error()};
                    });
}

Result<Exit> show_status(const Options& options) {
  return control(options, v1::GetStatusRequest());
}
Result<Exit> drain(const Options& options) { return control(options, v1::DrainRequest()); }

Result<Exit> set_concurrency(const Options& options) {
  v1::SetConcurrencyRequest request;
  request.set_concurrency(options.concurrency);
  request.set_service(options.service);
  return control(options, request);
}

Result<Exit> set_log_level(const Options& options) {
  v1::SetLogLevelRequest request;
  request.set_level(options.name);
  return control(options, request);
}

}  // namespace penstock::cli
