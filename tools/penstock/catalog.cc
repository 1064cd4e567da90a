#include "base/file.h"
#include "base/text.h"
#include "config/yaml_writer.h"
#include "penstock/client.h"

// The commands about stored connections, systems and secrets.
namespace penstock::cli {
namespace {

using google::protobuf::Empty;

template <class Request>
Request named(const Options& options) {
  Request request;
  request.set_name(options.name);
  return request;
}

template <class Request>
Result<Exit> remove(const Options& options) {
  return perform<Empty>(options, named<Request>(options), [&](const Empty& /*reply*/) {
    return fmt::format("Deleted {}.", cite(options.name));
  });
}

Result<Exit> print_connections(const Options& options, const auto& request) {
  return print_list(options, request, &v1::ListConnectionsReply::connections,
                    {"connection", "changed", "by", "revision"}, 3,
                    [](const v1::StoredConnection& stored) {
                      return std::vector{stored.connection().name(), to_seconds(stored.changed()),
                                         stored.changed_by(), std::to_string(stored.revision())};
                    });
}

}  // namespace

Result<Exit> list_connections(const Options& options) {
  return print_connections(options, v1::ListConnectionsRequest());
}
Result<Exit> list_revisions(const Options& options) {
  return print_connections(options, named<v1::ListRevisionsRequest>(options));
}
Result<Exit> delete_connection(const Options& options) {
  return remove<v1::DeleteConnectionRequest>(options);
}

Result<Exit> show_connection(const Options& options) {
  auto request = named<v1::GetConnectionRequest>(options);
  request.set_revision(options.revision);
  const auto stored = TRY(TRY(open_api(options))->ask<v1::StoredConnection>(request));
  print(options.json ? config::to_json(stored)
                     : printable(trim(config::to_yaml(stored.connection()))));
  return Exit::kDone;
}

Result<Exit> list_systems(const Options& options) {
  return print_list(
      options, v1::ListSystemsRequest(), &v1::ListSystemsReply::systems,
      {"system", "type", "changed", "by", "revision"}, 4, [](const v1::StoredSystem& stored) {
        return std::vector{
            stored.system().name(),
            v1::System::descriptor()->FindFieldByNumber(stored.system().type_case())->name(),
            to_seconds(stored.changed()), stored.changed_by(), std::to_string(stored.revision())};
      });
}
Result<Exit> delete_system(const Options& options) {
  return remove<v1::DeleteSystemRequest>(options);
}

Result<Exit> put_secret(const Options& options) {
  const auto api = TRY(open_api(options, true));
  auto request = named<v1::PutSecretRequest>(options);
  request.set_value(std::string(without_line_end(TRY(read_file("-", 1 << 20)))));
  if (valid_utf8(request.value()) != request.value())
    return Error::invalid("a secret must be UTF-8 text");
  const auto info = TRY(api->ask<v1::SecretInfo>(request));
  if (options.json) print(config::to_json(info));
  say(fmt::format("Stored it. Refer to it as {{secret: {}}}.", config::yaml_scalar(info.name())));
  return Exit::kDone;
}

Result<Exit> list_secrets(const Options& options) {
  return print_list(options, v1::ListSecretsRequest(), &v1::ListSecretsReply::secrets,
                    {"secret", "changed", "key"}, 3, [](const v1::SecretInfo& info) {
                      return std::vector{info.name(), to_seconds(info.changed()), info.key_id()};
                    });
}
Result<Exit> delete_secret(const Options& options) {
  return remove<v1::DeleteSecretRequest>(options);
}

Result<Exit> rotate_secrets(const Options& options) {
  return perform<v1::Count>(options, v1::RotateSecretsRequest(), [](const v1::Count& done) {
    return fmt::format("Encrypted {} anew; all now have the first key.",
                       counted(done.count(), "secret"));
  });
}

}  // namespace penstock::cli
