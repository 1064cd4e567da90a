#include <malloc.h>

#include <CLI/CLI.hpp>
#include <csignal>

#include "base/names.h"
#include "base/text.h"
#include "penstock/commands.h"
#include "penstock/output.h"

namespace penstock::cli {
namespace {

using Command = Result<Exit> (*)(const Options&);

class CommandLine {
 public:
  CommandLine() {
    app_.set_version_flag("--version", PENSTOCK_VERSION);
    app_.require_subcommand(1);
    app_.footer(
        "Each option also has a variable, such as PENSTOCK_STATE for --state.\nExit codes: 0 done, "
        "1 failed, 2 bad usage or an invalid connection, 3 some records failed.");

    add(app_, "init", init, "Write a starter connection for a sample file or a table");
    latest_
        ->add_option("FILE", options_.file,
                     "A CSV or TSV file; with --table, a file that defines a system")
        ->required();
    option("table", options_.table, "The table to read");
    option("system", options_.system, "Its system, if the file has several");
    option("output", options_.output,
           "Where to write it; - is standard output (default: the sample's name, with .yaml)");
    option("encoding", options_.encoding, "The sample's encoding, if not UTF-8");

    add(app_, "check", check, "Validate connections and run their tests");
    latest_->add_option("FILE", options_.files, "Connection files")->required();

    add(app_, "run", run, "Run a connection, or resume its interrupted run");
    latest_->add_option("FILE", options_.file, "A connection file")->required();
    option("input", options_.input, "Read this file instead of the source's; - is standard input");
    flag("restart", options_.restart, "Give up an interrupted run and start from the beginning");
    add_running_options();

    add(app_, "rerun", rerun, "Repeat a run, or just its failures");
    latest_->add_option("RUN", options_.run, "A run's id, or `last`")->required();
    flag("failed", options_.only_failures,
         "Run only its open failures, without reading the source");
    option("connection", options_.file,
           "Use this connection file instead of the run's own settings");
    option("input", options_.input, "With --failed, a corrected file from `failures export`");
    flag("restart", options_.restart, "Give up an unfinished run of the connection");
    add_running_options();

    add(app_, "discover", discover, "Show a system's tables, with their fields and types");
    latest_->add_option("FILE", options_.file, "A file that defines the system")->required();
    latest_->add_option("TABLE", options_.table, "Only this table");
    option("system", options_.system, "Which system, if the file has several");
    flag("json", options_.json, "Print JSON on standard output");

    add(app_, "eval", eval, "Try a script");
    auto* script = latest_->add_option("SCRIPT", options_.script, "JEXL");
    option("val", options_.value, "The text of $src.val (default: null)");
    option("field", options_.fields, "NAME=VALUE for $src.fields; may be repeated")
        ->allow_extra_args(false);
    option("cases", options_.cases, "Answer each case of this JSON Lines file")->excludes(script);

    add(app_, "runs", list_runs, "List runs, newest first");
    latest_->add_option("CONNECTION", options_.connection, "Only this connection's");
    option("limit", options_.limit, "How many (default: 20)")->check(CLI::PositiveNumber);
    add_state_options();

    add(app_, "logs", show_logs, "Show a run's log");
    latest_->add_option("RUN", options_.run, "A run's id (default: the last run)");
    add_state_options();

    CLI::App& failures =
        *app_.add_subcommand("failures", "Work with the failure queue")->require_subcommand(1);
    add(failures, "list", list_failures, "List records that failed, with their reasons");
    latest_->add_option("RUN", options_.run, "Only this run's; `last` is the last run");
    option("limit", options_.limit, "How many (default: all)")->check(CLI::PositiveNumber);
    add_state_options();

    add(failures, "export", export_failures,
        "Write a run's failed records as CSV, to be corrected");
    latest_->add_option("RUN", options_.run, "A run's id, or `last`")->required();
    option("output", options_.output, "A new file (default: standard output)");
    add_state_options();

    add(failures, "discard", discard_failures, "Remove a run's failures from the queue for good");
    latest_->add_option("RUN", options_.run, "A run's id, or `last`")->required();
    option("row", options_.row, "Only those of this row");
    add_state_options();

    CLI::App& cursor =
        *app_.add_subcommand("cursor", "Work with the cursors of incremental sources")
             ->require_subcommand(1);
    add(cursor, "show", show_cursors, "Show how far sources have been read");
    latest_->add_option("CONNECTION", options_.connection, "Only this connection's");
    add_state_options();

    add(cursor, "reset", reset_cursors, "Make a connection's next run read everything");
    latest_->add_option("CONNECTION", options_.connection, "The connection's name")->required();
    add_state_options();
  }

  Exit execute(int argc, char** argv) {
    try {
      app_.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
      if (argc > 1 && argv[1][0] != '-' && app_.get_subcommands().empty())
        return unknown_command(argv[1]);
      return app_.exit(error) == 0 ? Exit::kDone : Exit::kInvalid;
    }
    Result<Exit> outcome = chosen_(options_);
    if (outcome && (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) && errno != EPIPE)
      outcome = Error::system("write", "standard output");
    if (outcome) return *outcome;
    say("error: " + outcome.error().describe());
    return outcome.error().kind() == Error::Kind::kInvalid ? Exit::kInvalid : Exit::kFailed;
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

  void add(CLI::App& parent, const char* name, Command command, const char* description) {
    // With any other kind of callback, CLI11 also reads the variables of commands that were not
    // chosen.
    latest_ = parent.add_subcommand(name, description)->parse_complete_callback([this, command] {
      chosen_ = command;
    });
  }

  static CLI::Option* with_variable(CLI::Option* option, std::string name) {
    for (char& c : name) c = c == '-' ? '_' : to_upper(c);
    return option->envname("PENSTOCK_" + name);
  }
  template <class T>
  CLI::Option* option(const std::string& name, T& value, const char* description) {
    return with_variable(latest_->add_option("--" + name, value, description), name);
  }
  void flag(const std::string& name, bool& value, const char* description) {
    with_variable(latest_->add_flag("--" + name, value, description), name);
  }

  void add_state_options() {
    option("state", options_.state, "The state folder (default: .penstock)");
    flag("json", options_.json, "Print JSON on standard output");
  }
  void add_running_options() {
    add_state_options();
    option("threads", options_.threads, "How many threads map records (default: one a core)")
        ->check(CLI::Range(1, 1024));
    option("chunk-bytes", options_.chunk_bytes, "How much of the source a thread maps at once")
        ->check(CLI::Range(1, 16 << 20));
    option("keep-days", options_.keep_days,
           "How long ended runs without open failures are kept (default: 30)")
        ->check(CLI::NonNegativeNumber);
    option("checkpoint-millis", options_.checkpoint_millis,
           "The time between checkpoints (default: 1000)")
        ->check(CLI::NonNegativeNumber);
  }

  CLI::App app_{"Moves records between systems, and accounts for every one.", "penstock"};
  CLI::App* latest_ = nullptr;
  Options options_;
  Command chosen_ = nullptr;
};

}  // namespace
}  // namespace penstock::cli

int main(int argc, char** argv) {
  // A closed pipe or a full quota is an error to report, not a reason to die.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  // Otherwise each chunk's memory goes back to the system, and costs page faults to get again.
  mallopt(M_MMAP_THRESHOLD, 8 << 20);
  mallopt(M_TRIM_THRESHOLD, 32 << 20);
  return static_cast<int>(penstock::cli::CommandLine().execute(argc, argv));
}
