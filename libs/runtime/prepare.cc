#include "runtime/prepare.h"

#include <set>

#include "base/identity.h"
#include "datetime/pattern.h"
#include "runtime/cursors.h"
#include "runtime/runs.h"

namespace penstock::runtime {

namespace {

connectors::Needs needs_of(const mapping::Mapping& mapping, const v1::SourceSettings& source) {
  connectors::Needs needs{mapping.wanted_names(), mapping.wanted_names(false), mapping.wants_all()};
  for (const auto& [name, fields] : mapping.declared) {
    if (!name.empty())
      needs.of_entities[name] = {mapping.wanted_names(true, name),
                                 mapping.wanted_names(false, name)};
  }
  if (!source.has_group()) return needs;
  // The children of a group are the source's own rows.
  std::set<std::string> names(needs.required.begin(), needs.required.end());
  names.insert(source.group().by().begin(), source.group().by().end());
  std::ranges::copy(mapping.wanted_names(true, source.group().as()),
                    std::inserter(names, names.end()));
  needs.required.assign(names.begin(), names.end());
  return needs;
}

}  // namespace

Result<mapping::Mapping> check_connection(const config::ConnectionFile& file) {
  const v1::Connection& connection = file.connection;
  if (trim(connection.name()).empty()) return file.place.error("the connection needs a `name`");
  if (!connection.zone().empty() && datetime::Zone::find(connection.zone()) == nullptr) {
    return (file.place / "zone")
        .error("{} is not a time zone such as Europe/Paris, UTC or +01:00",
               cite(connection.zone()));
  }
  if (connection.concurrency() > kMostConcurrency)
    return (file.place / "concurrency").error("concurrency is at most {}", kMostConcurrency);
  if (connection.concurrency() > 1 && connection.source().has_incremental())
    return (file.place / "concurrency")
        .error("incremental runs share a cursor, so they must take turns");
  mapping::Mapping mapping = TRY(mapping::Mapping::compile(connection, file.place, file.folder));
  TRY(connectors::check_ends(file));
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

Preparer::Preparer(const config::ConnectionFile& file, const mapping::Mapping& mapping,
                   blobs::Blobs* blobs, store::Store* store)
    : file_(file),
      mapping_(mapping),
      preparation_{blobs, blob_prefix(file.connection.name()),
                   needs_of(mapping, file.connection.source()), nullptr, notes} {
  if (store != nullptr)
    preparation_.find_cursor = [store](v1::Cursor& cursor) { return Cursors(*store).fill(cursor); };
}

void Preparer::pin_settings(v1::Plan& plan) const {
  *plan.mutable_connection() = file_.connection;
  plan.mutable_connection()->clear_tests();
  plan.mutable_connection()->clear_description();
  // A second failure must not keep the others from their turn.
  if (plan.only_failures() && file_.connection.on_error() == v1::Connection::ABORT)
    plan.mutable_connection()->clear_on_error();
  plan.mutable_systems()->Assign(file_.systems.begin(), file_.systems.end());
  plan.set_folder(file_.folder);
  for (const auto& section : mapping_.sections) plan.add_outputs()->set_section(section.name);
}

Result<void> Preparer::locate(v1::Plan& plan) {
  pin_settings(plan);
  TRY(connectors::target_of(file_.connection).locate(plan, preparation_));
  return locate_source(plan);
}

Result<void> Preparer::locate_source(v1::Plan& plan) {
  return plan.inputs().empty() ? connectors::source_of(file_.connection).prepare(plan, preparation_)
                               : Result<void>();
}

Result<void> Preparer::match_source(v1::Plan& plan) {
  std::set<std::string> warnings;
  for (int input = 0; input < plan.inputs_size(); ++input) {
    if (!plan.inputs(input).error().empty()) continue;
    const mapping::Binding binding = TRY(bind_input(plan, mapping_, input));
    warnings.insert(binding.warnings.begin(), binding.warnings.end());
    for (int section = 0; section < plan.outputs_size() && plan.outputs(section).columns().empty();
         ++section) {
      for (const auto& field : binding.sections[section].fields)
        plan.mutable_outputs(section)->add_columns(field.to);
    }
  }
  notes.insert(notes.end(), warnings.begin(), warnings.end());
  return {};
}

Result<void> Preparer::examine_source(v1::Plan& plan) {
  pin_settings(plan);
  TRY(locate_source(plan));
  return match_source(plan);
}

Result<void> Preparer::check(v1::Plan plan) {
  pin_settings(plan);
  const Result<void> target = connectors::target_of(file_.connection).locate(plan, preparation_);
  if (!target)
    notes.push_back("the target's field names were not checked: " + target.error().message());
  if (const Result<void> source = locate_source(plan); !source) {
    notes.push_back("field names were not checked: " + source.error().message());
    return {};
  }
  if (!target) return match_source(plan);
  TRY(complete(std::move(plan)));
  return {};
}

Result<std::shared_ptr<const Job>> Preparer::complete(v1::Plan plan) {
  TRY(match_source(plan));
  TRY(connectors::target_of(file_.connection).describe(plan, preparation_));
  mapping::Mapping mapping = mapping_;
  mapping.on_error = static_cast<mapping::OnError>(plan.connection().on_error());
  return Job::compile(std::move(plan), std::move(mapping));
}

Result<std::vector<v1::Plan>> cut_into_parts(const v1::Plan& plan) {
  const int most = plan.connection().parallel();
  std::vector<v1::Plan> parts;
  // SQLite takes one writer at a time.
  if (most <= 1 || plan.only_failures() || plan.target_identity().starts_with("sqlite"))
    return parts;
  const auto cuts = plan.inputs_size() == 1
                        ? TRY(connectors::source_of(plan.connection()).find_cuts(plan, most))
                        : std::vector<int64_t>();
  const int count =
      cuts.empty() ? std::min(most, plan.inputs_size()) : static_cast<int>(cuts.size()) + 1;
  for (int number = 0; number < count && count > 1; ++number) {
    v1::Plan& part = parts.emplace_back(plan);
    part.set_run(part_id(plan.run(), number + 1));
    for (int input = 0; cuts.empty() && input < plan.inputs_size(); ++input)
      part.mutable_inputs(input)->set_elsewhere(input % count != number);
    if (!cuts.empty() && number > 0) part.mutable_inputs(0)->set_from_key(cuts[number - 1]);
    if (number < std::ssize(cuts)) part.mutable_inputs(0)->set_to_key(cuts[number]);
  }
  return parts;
}

}  // namespace penstock::runtime
