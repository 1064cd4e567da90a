#include "penstock/apply.h"

#include <filesystem>

#include "base/file.h"
#include "base/text.h"
#include "config/secrets.h"
#include "config/yaml_writer.h"
#include "penstock/client.h"

// Moving the catalog between files and the API.
namespace penstock::cli {
namespace {

namespace fs = std::filesystem;

Result<void> make_plain(v1::Secret& secret, const std::string& /*path*/) {
  if (secret.has_given_at()) secret.set_plain(TRY(config::reveal(secret, "")));
  return {};
}

Result<void> put_system(api::Channel& api, const v1::System& system, const Options& options,
                        const Report& report) {
  v1::PutSystemRequest request;
  *request.mutable_system() = system;
  if (!options.update_systems) request.set_expected_revision(0);
  const auto stored = api.ask<v1::StoredSystem>(request);
  if (stored) {
    report(false,
           fmt::format("system {} is at revision {}", cite(system.name()), stored->revision()),
           &*stored);
  } else if (stored.error().kind() == Error::Kind::kConflict && !options.update_systems) {
    report(
        true,
        fmt::format(
            "system {} exists with other settings, and is left alone; --update-systems replaces it",
            cite(system.name())),
        nullptr);
  } else {
    return stored.error();
  }
  return {};
}

Result<void> put_connection(api::Channel& api, const config::ConnectionFile& file,
                            const Options& options, const Report& report) {
  v1::PutConnectionRequest request;
  *request.mutable_connection() = file.connection;
  request.set_folder(options.folder.empty() ? file.server_folder : options.folder);
  request.mutable_origin()->set_file(valid_utf8(file.place.lines()->file));
  request.mutable_origin()->mutable_lines()->insert(file.place.lines()->by_path.begin(),
                                                    file.place.lines()->by_path.end());
  const auto stored = TRY(api.ask<v1::StoredConnection>(request));
  for (const std::string& warning : stored.warnings()) report(true, warning, nullptr);
  report(false,
         fmt::format("connection {} is at revision {}", cite(file.connection.name()),
                     stored.revision()),
         &stored);
  return {};
}

Result<void> write_new(const std::string& path, const std::string& content) {
  TRY(make_folders(folder_of(path)));
  return TRY(File::open(path, O_WRONLY | O_CREAT | O_EXCL)).write(content);
}

}  // namespace

std::vector<std::string> files_under(const std::string& path) {
  std::error_code ignored;
  if (!fs::is_directory(path, ignored)) return {path};
  std::vector<std::string> names;
  for (const fs::path& each : fs::recursive_directory_iterator(
           path, fs::directory_options::skip_permission_denied, ignored)) {
    if (each.extension() == ".yaml" || each.extension() == ".yml") names.push_back(each);
  }
  std::ranges::sort(names);
  return names;
}

Result<std::vector<config::ConnectionFile>> load_for_apply(const std::vector<std::string>& paths) {
  std::vector<config::ConnectionFile> files;
  for (const std::string& path : paths) {
    const std::vector<std::string> names = files_under(path);
    if (names.empty()) return Error::invalid("there is no .yaml file in {}", path);
    for (const std::string& name : names) {
      config::ConnectionFile& file = files.emplace_back(TRY(config::load_systems(name)));
      if (file.place.lines() == nullptr && file.systems.empty())
        return Error::invalid("{} holds no connection or system", name);
      TRY(config::each_secret(file.connection, make_plain));
      for (v1::System& system : file.systems) TRY(config::each_secret(system, make_plain));
    }
  }
  return files;
}

Result<void> apply_files(api::Channel& api, const std::vector<config::ConnectionFile>& files,
                         const Options& options, const Report& report) {
  for (const config::ConnectionFile& file : files) {
    for (const v1::System& system : file.systems) TRY(put_system(api, system, options, report));
  }
  for (const config::ConnectionFile& file : files) {
    if (file.place.lines() != nullptr) TRY(put_connection(api, file, options, report));
  }
  return {};
}

Result<Exit> apply(const Options& options) {
  const auto api = TRY(open_api(options, true));
  TRY(apply_files(*api, TRY(load_for_apply(options.files)), options,
                  [&](bool is_warning, const std::string& words, const api::Message* reply) {
                    say((is_warning ? "warning: " : "") + words);
                    if (options.json && reply != nullptr) print(config::to_json(*reply));
                  }));
  return Exit::kDone;
}

Result<Exit> export_catalog(const Options& options) {
  const auto api = TRY(open_api(options));
  // What is left from an earlier export would bring deleted connections back.
  if (std::error_code ignored;
      fs::exists(options.output, ignored) && !fs::is_empty(options.output, ignored))
    return Error::invalid("{} is not empty", options.output);
  TRY(make_folders(options.output));
  std::string systems;
  TRY(api->each(v1::ListSystemsRequest(), &v1::ListSystemsReply::systems,
                [&](const v1::StoredSystem& stored) {
                  systems += (systems.empty() ? "kind: System\n" : "---\nkind: System\n") +
                             config::to_yaml(stored.system());
                  return true;
                }));
  if (!systems.empty()) TRY(write_new(options.output + "/systems.yaml", systems));
  Result<void> written;
  TRY(api->each(v1::ListConnectionsRequest(), &v1::ListConnectionsReply::connections,
                [&](const v1::StoredConnection& stored) {
                  const std::string head =
                      stored.folder().empty()
                          ? ""
                          : "server_folder: " + config::yaml_scalar(stored.folder()) + "\n";
                  written =
                      write_new(fmt::format("{}/connections/{}.yaml", options.output,
                                            replace_all(stored.connection().name(), "/", "_")),
                                head + config::to_yaml(stored.connection()));
                  return static_cast<bool>(written);
                }));
  TRY(std::move(written));
  say(fmt::format("Wrote the catalog to {}, with its secrets' names but not their values.",
                  options.output));
  return Exit::kDone;
}

}  // namespace penstock::cli
