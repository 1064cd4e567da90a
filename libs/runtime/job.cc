#include "runtime/job.h"

#include <set>

#include "base/identity.h"
#include "datetime/pattern.h"
#include "runtime/runs.h"

namespace penstock::runtime {
namespace {

Result<void> choose_encodings(Job& job) {
  for (int section = 0; section < job.plan.outputs_size(); ++section)
    job.encodings.push_back(TRY(job.target().encoding(job.plan, section)));
  return {};
}

Result<void> pin(const config::ConnectionFile& file, const mapping::Mapping& mapping,
                 v1::Plan& plan, blobs::Blobs* blobs, std::vector<std::string>& notes) {
  *plan.mutable_connection() = file.connection;
  plan.mutable_connection()->clear_tests();
  plan.mutable_connection()->clear_description();
  plan.set_folder(file.folder);
  for (const auto& section : mapping.sections) plan.add_outputs()->set_section(section.name);
  TRY(connectors::target_of(file.connection).prepare(plan));
  return connectors::source_of(file.connection)
      .prepare(plan, {blobs, blob_prefix(file.connection.name()), mapping.wanted_names(), notes});
}

}  // namespace

Result<mapping::Binding> Job::bind(int input) const {
  const auto names_of = [&](int index) {
    return std::vector<std::string>(plan.inputs(index).columns().begin(),
                                    plan.inputs(index).columns().end());
  };
  return TRY_WITHIN(mapping::Binding::bind(mapping, names_of(input), names_of(0)), "{}",
                    plan.inputs(input).name());
}

Result<mapping::Mapping> check_connection(const config::ConnectionFile& file) {
  const v1::Connection& connection = file.connection;
  if (trim(connection.name()).empty()) return file.place.error("the connection needs a `name`");
  if (!connection.zone().empty() && datetime::Zone::find(connection.zone()) == nullptr) {
    return (file.place / "zone")
        .error("{} is not a time zone such as Europe/Paris, UTC or +01:00",
               cite(connection.zone()));
  }
  mapping::Mapping mapping = TRY(mapping::Mapping::compile(connection, file.place, file.folder));
  TRY(connectors::check_ends(connection, file.place));
  for (const auto& [end, path] : {std::pair{"source", connection.source().file().path()},
                                  {"target", connection.target().file().path()}}) {
    for (size_t at = 0; (at = path.find("%d{", at)) != std::string::npos; at += 3) {
      const std::string mistake = datetime::Pattern::likely_mistake(
          path.substr(at + 3, path.find('}', at) - at - 3), datetime::Dialect::kSimple);
      if (!mistake.empty())
        mapping.warnings.push_back((file.place / end / "file" / "path").describe() + ": " +
                                   mistake);
    }
  }
  return mapping;
}

std::string blob_prefix(const std::string& connection) {
  return "current/" + fingerprint(connection);
}

Result<std::shared_ptr<const Job>> prepare(const config::ConnectionFile& file,
                                           mapping::Mapping mapping, v1::Plan plan,
                                           blobs::Blobs& blobs, std::vector<std::string>& notes) {
  TRY(pin(file, mapping, plan, &blobs, notes));
  return make_job(std::move(plan), std::move(mapping), notes);
}

Result<v1::Plan> look_at_source(const config::ConnectionFile& file, const mapping::Mapping& mapping,
                                std::vector<std::string>& notes) {
  v1::Plan plan;
  plan.set_time(now_millis());
  TRY(pin(file, mapping, plan, nullptr, notes));
  return plan;
}

Result<std::shared_ptr<const Job>> make_job(v1::Plan plan, mapping::Mapping mapping,
                                            std::vector<std::string>& notes) {
  auto job = std::make_shared<Job>(Job{std::move(plan), std::move(mapping)});
  std::set<std::string> warnings;
  for (int input = 0; input < job->plan.inputs_size(); ++input) {
    const mapping::Binding binding = TRY(job->bind(input));
    warnings.insert(binding.warnings.begin(), binding.warnings.end());
    for (int section = 0; input == 0 && section < job->plan.outputs_size(); ++section) {
      for (const auto& field : binding.sections[section].fields)
        job->plan.mutable_outputs(section)->add_columns(field.to);
    }
  }
  notes.insert(notes.end(), warnings.begin(), warnings.end());
  TRY(choose_encodings(*job));
  return job;
}

Result<std::shared_ptr<const Job>> Jobs::get(const std::string& run) {
  const std::lock_guard lock(mutex_);
  if (const auto found = jobs_.find(run); found != jobs_.end()) return found->second;
  auto job = std::make_shared<Job>();
  job->plan = TRY(Runs(store_).plan(run));
  job->mapping = TRY(mapping::Mapping::compile(job->plan.connection(), {}, job->plan.folder()));
  TRY(choose_encodings(*job));
  return jobs_[run] = job;
}

void Jobs::put(const std::shared_ptr<const Job>& job) {
  const std::lock_guard lock(mutex_);
  jobs_[job->plan.run()] = job;
}

void Jobs::forget(const std::string& run) {
  const std::lock_guard lock(mutex_);
  jobs_.erase(run);
}

}  // namespace penstock::runtime
