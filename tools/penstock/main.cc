#include "base/names.h"
#include "base/text.h"
#include "options/options.h"
#include "penstock/client.h"
#include "penstock/online.h"

namespace penstock::cli {
namespace {

Result<Exit> serve(const Options& options) { return TRY(go_online()).serve(options); }

class CommandLine {
 public:
  CommandLine() {
    app_.set_version_flag("--version", PENSTOCK_VERSION);
    app_.require_subcommand(1);
    app_.footer(
        "Each option also has a variable, such as PENSTOCK_STATE for --state.\nExit codes: 0 done, "
        "1 failed, 2 bad usage or an invalid connection, 3 some records failed.");

    add_authoring_commands();
    add_running_commands();
    add_history_commands();
    add_catalog_commands();
    add_server_commands();
  }

  Exit execute(int argc, char** argv) {
    try {
      app_.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
      if (argc > 1 && argv[1][0] != '-' && app_.get_subcommands().empty())
        return unknown_command(argv[1]);
      return app_.exit(error) == 0 ? Exit::kDone : Exit::kInvalid;
    }
    use_secrets_of(options_.settings);
    Result<Exit> outcome = chosen_(options_);
    if (outcome && (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) && errno != EPIPE)
      outcome = Error::system("write", "standard output");
    if (outcome) return *outcome;
    say("error: " + outcome.error().describe());
    const Error::Kind kind = outcome.error().kind();
    return kind == Error::Kind::kInvalid || kind == Error::Kind::kNotFound ? Exit::kInvalid
                                                                           : Exit::kFailed;
  }

 private:
  Exit unknown_command(const char* word) const {
    std::vector<std::string> names;
    for (const CLI::App* command : app_.get_subcommands(nullptr))
      names.push_back(command->get_name());
    const std::string suggestion = did_you_mean(word, names);
    say("error: " +
        Error::invalid("there is no command {}", cite(word))
            .hint(suggestion.empty() ? "the commands are " + list_names(names) : suggestion)
            .describe());
    return Exit::kInvalid;
  }

  void add_authoring_commands() {
    add(app_, "init", init, "Write a starter connection for a sample file or a table");
    argument("FILE", options_.file, "A sample file; with --table, a file that defines a system");
    option("table", options_.table, "The table to read");
    option("system", options_.system, "Its system, if the file has several");
    option("output", options_.output,
           "Where to write it; - is standard output (default: the sample's name, with .yaml)");
    option("encoding", options_.encoding, "The sample's encoding, if not UTF-8");
    add_state_options();

    add(app_, "check", check, "Validate connections and run their tests");
    argument("FILE", options_.files, "Connection files");
    add_state_options();

    add_client(app_, "preview", preview, "Show what a connection makes of its first records");
    argument("FILE", options_.file, "A connection file");
    option("limit", options_.limit, "How many records (default: 10)")->check(CLI::Range(1, 1000));
    add_folder_option();

    add_client(app_, "discover", discover, "Show a system's tables, with their fields and types");
    argument("FILE", options_.file, "A file that defines the system; with --server, its name");
    latest_->add_option("TABLE", options_.table, "Only this table");
    option("system", options_.system, "Which system, if the file has several");

    add(app_, "eval", eval, "Try a script");
    auto* script = latest_->add_option("SCRIPT", options_.script, "JEXL");
    option("val", options_.value, "The text of $src.val (default: null)");
    option("field", options_.fields, "NAME=VALUE for $src.fields; may be repeated");
    option("cases", options_.cases, "Answer each case of this JSON Lines file")->excludes(script);
  }

  void add_running_commands() {
    add(app_, "run", run, "Run a connection file here, or resume its interrupted run");
    argument("FILE", options_.file, "A connection file");
    add_start_options();
    add_state_options();
    flag("json", options_.json, "Print JSON on standard output");

    add_client(app_, "start", start, "Queue a run of a connection that has been applied");
    argument("NAME", options_.connection, "The connection's name");
    option("key", options_.key, "Another start with this key gives the same run");
    add_start_options();
    add_wait_option();

    add_about_run(app_, "rerun", rerun, "Repeat a run, or just its failures");
    flag("failed", options_.only_failures,
         "Run only its open failures, without reading the source");
    option("connection", options_.file,
           "Use this connection file instead of the run's own settings");
    flag("latest", options_.latest, "Use the latest revision that has been applied");
    option("input", options_.input, "With --failed, a corrected file from `failures export`");
    flag("restart", options_.restart, "Give up an unfinished run of the connection");
    server::add_tuning_options(*latest_, options_.settings.tuning);

    add_about_run(app_, "watch", watch, "Follow a run to its end");
    add_about_run(app_, "pause", pause, "Stop a queued run at a checkpoint");
    add_wait_option();
    add_about_run(app_, "resume", resume, "Go on with a paused or unfinished run");
    add_wait_option();
    add_about_run(app_, "cancel", cancel, "End a run");
    add_wait_option();
  }

  void add_history_commands() {
    add_client(app_, "runs", list_runs, "List runs, newest first");
    latest_->add_option("CONNECTION", options_.connection, "Only this connection's");
    option("limit", options_.limit, "How many (default: 20)")->check(CLI::PositiveNumber);

    add_client(app_, "logs", show_logs, "Show a run's log");
    latest_->add_option("RUN", options_.run, "A run's id (default: the last run)");

    CLI::App& failures = group("failures", "Work with the failure queue");
    add_list(failures, "list", list_failures, "List records that failed, with their reasons");
    latest_->add_option("RUN", options_.run, "Only this run's; `last` is the last run");
    add_about_run(failures, "export", export_failures,
                  "Write a run's failed records as CSV, to be corrected");
    option("output", options_.output, "A new file (default: standard output)");
    add_about_run(failures, "discard", discard_failures,
                  "Remove a run's failures from the queue for good");
    option("row", options_.row, "Only those of this row");

    CLI::App& cursor = group("cursor", "Work with the cursors of incremental sources");
    add_client(cursor, "show", show_cursors, "Show how far sources have been read");
    latest_->add_option("CONNECTION", options_.connection, "Only this connection's");
    add_client(cursor, "reset", reset_cursors, "Make a connection's next run read everything");
    argument("CONNECTION", options_.connection, "The connection's name");
  }

  void add_catalog_commands() {
    add_client(app_, "apply", apply, "Store connections and systems");
    argument("FILE", options_.files, "Files, or folders of them");
    add_apply_options();
    add_client(app_, "export", export_catalog, "Write what is stored as files that `apply` takes");
    argument("FOLDER", options_.output, "A new or empty folder");

    CLI::App& connections = group("connections", "Work with stored connections");
    add_list(connections, "list", list_connections, "List them");
    add_about_name(connections, "show", show_connection, "Print one as YAML");
    option("revision", options_.revision, "Which (default: the latest)");
    add_about_name(connections, "history", list_revisions, "List one's revisions");
    add_about_name(connections, "delete", delete_connection, "Remove one; its runs stay");

    CLI::App& systems = group("systems", "Work with stored systems");
    add_list(systems, "list", list_systems, "List them");
    add_about_name(systems, "delete", delete_system, "Remove one that no connection uses");

    CLI::App& secrets = group("secrets", "Work with stored secrets");
    add_about_name(secrets, "put", put_secret, "Store standard input as a secret");
    add_list(secrets, "list", list_secrets, "List their names");
    add_about_name(secrets, "delete", delete_secret, "Remove one that nothing uses");
    add_client(secrets, "rotate", rotate_secrets, "Encrypt all with the key file's first key");
  }

  void add_server_commands() {
    add(app_, "serve", serve, "Run all five services and the API in this process");
    latest_->add_option("FILE", options_.files, "Files to apply first");
    add_apply_options();
    server::add_server_options(*latest_, options_.settings);

    CLI::App& tokens = group("tokens", "Work with API tokens");
    add_client(tokens, "create", create_token, "Make one and print its secret");
    option("owner", options_.owner, "Whose it is")->required();
    option("email", options_.email, "Their e-mail address")->required();
    option("role", options_.role, "What it may do")
        ->check(CLI::IsMember({"viewer", "operator", "admin"}, CLI::ignore_case));
    option("connection", options_.connection, "Instead of a role: the one that it may start");
    add_list(tokens, "list", list_tokens, "List them");
    add_client(tokens, "revoke", revoke_token, "End one");
    argument("ID", options_.name, "As `tokens list` shows it");
    add_list(app_, "audit", show_audit, "Show who changed what, newest first");

    CLI::App& service = group("service", "Control the process at --server");
    add_client(service, "status", show_status, "Show what it is doing");
    add_client(service, "drain", drain, "Have it take no more work, and hand over what it has");
    add_client(service, "concurrency", set_concurrency, "Set how much it works on at once");
    argument("N", options_.concurrency, "Runs, or for a transformer chunks");
    option("service", options_.service, "Which service, if it has several");
    add_client(service, "log-level", set_log_level, "Set what it logs");
    argument("LEVEL", options_.name, "debug, info, warning or error");
  }

  CLI::App& group(const char* name, const char* description) {
    return *app_.add_subcommand(name, description)->require_subcommand(1);
  }
  void add(CLI::App& parent, const char* name, Command* command, const char* description) {
    // With any other kind of callback, CLI11 also reads the variables of commands that were not
    // chosen.
    latest_ = parent.add_subcommand(name, description)->parse_complete_callback([this, command] {
      chosen_ = command;
    });
  }
  void add_client(CLI::App& parent, const char* name, Command* command, const char* description) {
    add(parent, name, command, description);
    add_state_options();
    flag("json", options_.json, "Print JSON on standard output");
    option("server", options_.server,
           "Use the server at this gRPC address instead of the state folder");
    option("token", options_.token, "The token for it; better given as PENSTOCK_TOKEN");
    option("tls-ca", options_.settings.tls.authority,
           "Who vouches for it (default: the system's authorities)");
    option("tls-cert", options_.settings.tls.certificate, "A client certificate");
    option("tls-key", options_.settings.tls.key, "Its private key");
    flag("allow-plaintext", options_.settings.allows_plaintext,
         "Reach another machine without TLS");
  }
  void add_list(CLI::App& parent, const char* name, Command* command, const char* description) {
    add_client(parent, name, command, description);
    option("limit", options_.limit, "How many (default: all)")->check(CLI::PositiveNumber);
  }
  void add_about_run(CLI::App& parent, const char* name, Command* command,
                     const char* description) {
    add_client(parent, name, command, description);
    argument("RUN", options_.run, "A run's id, or `last`");
  }
  void add_about_name(CLI::App& parent, const char* name, Command* command,
                      const char* description) {
    add_client(parent, name, command, description);
    argument("NAME", options_.name, "Its name");
  }

  template <class T>
  void argument(const char* name, T& value, const char* description) {
    latest_->add_option(name, value, description)->required();
  }
  template <class T>
  CLI::Option* option(const std::string& name, T& value, const char* description) {
    return server::add_option(*latest_, name, value, description);
  }
  void flag(const std::string& name, bool& value, const char* description) {
    server::add_flag(*latest_, name, value, description);
  }

  void add_state_options() {
    option("state", options_.settings.state, "The state folder (default: .penstock)");
    option("secret-key-file", options_.settings.secret_key_file,
           "The keys of its secrets, if they are kept elsewhere");
  }
  void add_start_options() {
    option("input", options_.input, "Read this file instead of the source's; - is standard input");
    flag("restart", options_.restart, "Give up an unfinished run and start from the beginning");
    server::add_tuning_options(*latest_, options_.settings.tuning);
  }
  void add_wait_option() {
    flag("wait", options_.wait, "Follow the run until it has come to rest");
  }
  void add_folder_option() {
    option("folder", options_.folder, "Where within the server's file root relative paths start");
  }
  void add_apply_options() {
    flag("update-systems", options_.update_systems, "Also change systems that exist");
    add_folder_option();
  }

  CLI::App app_{"Moves records between systems, and accounts for every one.", "penstock"};
  CLI::App* latest_ = nullptr;
  Options options_;
  Command* chosen_ = nullptr;
};

}  // namespace
}  // namespace penstock::cli

int main(int argc, char** argv) {
  penstock::server::set_up_process();
  return static_cast<int>(penstock::cli::CommandLine().execute(argc, argv));
}
