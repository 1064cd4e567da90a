#include "runtime/job.h"

#include "connectors/lookup.h"
#include "runtime/runs.h"

namespace penstock::runtime {
namespace {

mapping::Columns columns_of(const v1::Input& input) {
  mapping::Columns columns{{"", {input.columns().begin(), input.columns().end()}}};
  for (const v1::Child& child : input.children()) {
    for (const auto& column : child.table().columns())
      columns[child.name()].push_back(column.name());
  }
  return columns;
}

}  // namespace

Result<mapping::Binding> bind_input(const v1::Plan& plan, const mapping::Mapping& mapping,
                                    int input) {
  const v1::Input& first = *std::ranges::find(plan.inputs(), "", &v1::Input::error);
  return TRY_WITHIN(
      mapping::Binding::bind(mapping, columns_of(plan.inputs(input)), columns_of(first)), "{}",
      plan.inputs(input).name());
}

Result<std::shared_ptr<const Job>> Job::compile(v1::Plan plan, mapping::Mapping mapping,
                                                bool for_target) {
  auto job = std::make_shared<Job>(Job{std::move(plan), std::move(mapping)});
  const v1::Connection& connection = job->plan.connection();
  for (int section = 0; section < job->plan.outputs_size(); ++section) {
    auto& steps = job->encodings
                      .emplace_back(for_target ? TRY(job->target().encoding(job->plan, section))
                                               : connectors::Encoding())
                      .steps;
    steps.resize(job->plan.outputs(section).columns_size());
    for (int column = 0; section < connection.sections_size() &&
                         column < connection.sections(section).fields_size();
         ++column) {
      const v1::FieldMapping& field = connection.sections(section).fields(column);
      if (field.has_lookup() && !connectors::asks_target(connection, field.lookup())) {
        steps[column].insert(steps[column].begin(),
                             TRY(connectors::make_lookup(job->plan, field.lookup())));
      }
    }
  }
  return job;
}

Result<mapping::Binding> Job::bind(int input) const {
  mapping::Binding binding = TRY(bind_input(plan, mapping, input));
  const v1::Input& source = plan.inputs(input);
  for (mapping::Binding::Entity& entity : std::span(binding.entities).subspan(1)) {
    const v1::Table::Reference& reference =
        std::ranges::find(source.children(), source.columns(entity.column), &v1::Child::name)
            ->reference();
    for (int i = 0; i < reference.columns_size(); ++i)
      entity.inherited.emplace_back(
          entity.schema.find(reference.columns(i)).at(0),
          binding.entities[0].schema.find(reference.table_columns(i)).at(0));
  }
  for (size_t section = 0; section < encodings.size(); ++section) {
    for (size_t column = 0; const auto& steps : encodings[section].steps)
      std::ranges::copy(steps,
                        std::back_inserter(binding.sections[section].fields[column++].steps));
  }
  return binding;
}

std::shared_ptr<Jobs::Entry> Jobs::entry_for(const Epoch& epoch) {
  const std::lock_guard lock(mutex_);
  std::erase_if(entries_, [](const auto& each) {
    return each.second.use_count() == 1 && each.second->job.expired();
  });
  auto& entry = entries_[epoch];
  return entry ? entry : entry = std::make_shared<Entry>();
}

Result<std::shared_ptr<const Job>> Jobs::get(const Epoch& epoch) {
  const auto entry = entry_for(epoch);
  const std::lock_guard lock(entry->compiling);
  if (auto job = entry->job.lock()) return job;
  TRY(Runs(store_).get(epoch));
  v1::Plan plan = TRY(Runs(store_).plan(epoch.run));
  mapping::Mapping mapping = TRY(mapping::Mapping::compile(plan.connection(), {}, plan.folder()));
  auto job = TRY(Job::compile(std::move(plan), std::move(mapping)));
  entry->job = job;
  return job;
}

void Jobs::put(const Epoch& epoch, const std::shared_ptr<const Job>& job) {
  const auto entry = entry_for(epoch);
  const std::lock_guard lock(entry->compiling);
  entry->job = job;
}

}  // namespace penstock::runtime
