#include "connectors/lookup.h"
#include "connectors/sql/catalog.h"
#include "connectors/sql/checkpoints.h"
#include "connectors/sql/sql.h"
#include "connectors/sql/table_setup.h"
#include "connectors/sql/table_writer.h"
#include "connectors/sql/values.h"
#include "delivery/delivery.h"

namespace penstock::connectors::sql {
namespace {

mapping::StepPointer fitting_for(const v1::Plan& plan, int section, int column) {
  const v1::System& system = system_named(plan, plan.connection().target().system());
  const v1::Output& output = plan.outputs(section);
  return make_fitting(output.table().columns(output.table_columns(column)),
                      system.has_postgres() ? Family::kPostgres
                      : system.has_sqlite() ? Family::kSqlite
                      : system.has_mysql()  ? Family::kMysql
                                            : Family::kOther);
}

// Null for a copied column.
const v1::FieldMapping* late_field(const v1::Connection& connection, int section, int column) {
  const auto& fields = connection.sections(section).fields();
  return column < fields.size() && (!fields[column].result().empty() ||
                                    asks_target(connection, fields[column].lookup()))
             ? &fields[column]
             : nullptr;
}

// Writes in transactions that each end with the run's checkpoint.
class SqlTarget final : public Target, delivery::Destination {
 public:
  SqlTarget(const v1::Plan& plan, std::unique_ptr<Session> session, int epoch, uint64_t owner,
            delivery::Watchlist& watchlist)
      : plan_(plan), session_(std::move(session)), watchlist_(watchlist) {
    const v1::TargetSettings& settings = plan.connection().target();
    if (!settings.has_checkpoint_table() || settings.checkpoint_table())
      checkpoints_.emplace(*session_, plan.run(), epoch, owner);
  }

  Result<v1::Checkpoint> open(const v1::Checkpoint& stored) override {
    const std::optional<v1::Checkpoint> kept =
        checkpoints_ ? TRY(checkpoints_->take_over()) : stored;
    if (!kept && stored.position().rows() > 0)
      return Error::fatal(
          "the target has no checkpoint of this run, though {} records were written to it",
          stored.position().rows());
    shapes_ = TRY(delivery::Shape::of(plan_));
    return kept.value_or(v1::Checkpoint());
  }

  Result<void> write(v1::Batch& batch) override {
    if (!delivery_) TRY(open_tables());
    TRY(begin());
    return delivery_->write(batch);
  }
  Result<void> finish(v1::Batch& batch, bool read_everything) override {
    if (!delivery_) TRY(open_tables());
    return delivery_->finish(batch, read_everything);
  }
  bool allows_checkpoints() const override {
    return std::ranges::none_of(shapes_, &delivery::Shape::mirrors);
  }

  Result<void> commit(v1::Checkpoint& checkpoint) override {
    TRY(begin());
    if (checkpoints_) TRY(checkpoints_->save(checkpoint));
    in_transaction_ = false;
    return session_->commit();
  }

 private:
  delivery::Object& object(int section) override { return *writers_[section]; }
  Result<void> begin_attempt() override { return session_->begin_attempt(); }
  Result<void> end_attempt(bool keep) override { return session_->end_attempt(keep); }

  // Not in open(), so that a run can be cancelled while someone holds a lock on its table.
  Result<void> open_tables() {
    for (int i = 0; i < plan_.outputs_size(); ++i)
      writers_.push_back(TRY(TableWriter::open(*session_, plan_, i, shapes_[i])));
    delivery_.emplace(plan_, shapes_, static_cast<delivery::Destination&>(*this), watchlist_,
                      TRY(settings()));
    return {};
  }

  Result<void> begin() {
    return std::exchange(in_transaction_, true) ? Result<void>() : session_->begin();
  }

  // How many of the sections from `first` on write the table.
  int64_t count_writers(const std::string& sql_name, int first) const {
    return std::count_if(
        plan_.outputs().begin() + first, plan_.outputs().end(),
        [&](const v1::Output& output) { return output.table().sql_name() == sql_name; });
  }

  // Section by section, a row would otherwise see those of later records, or miss those of earlier
  // ones.
  bool is_entangled(int section) const {
    const v1::Table& table = plan_.outputs(section).table();
    const auto is_written_later = [&](const v1::Table::Reference& reference) {
      return std::any_of(
          plan_.outputs().begin() + section + 1, plan_.outputs().end(),
          [&](const v1::Output& output) { return output.table().name() == reference.table(); });
    };
    return count_writers(table.sql_name(), 0) > 1 ||
           std::ranges::any_of(table.references(), is_written_later);
  }

  Result<delivery::Delivery::Settings> settings() {
    delivery::Delivery::Settings all;
    for (int section = 0; section < plan_.outputs_size(); ++section) {
      all.record_by_record |= is_entangled(section);
      auto& late = all.late.emplace_back();
      for (int column = 0; column < plan_.outputs(section).columns_size(); ++column) {
        const v1::FieldMapping* field = late_field(plan_.connection(), section, column);
        if (field == nullptr) continue;
        late.push_back({column, {fitting_for(plan_, section, column)}});
        if (!field->has_lookup()) continue;
        const bool is_written =
            count_writers(TRY(describe_table(*session_, field->lookup().object())).sql_name(), 0) >
            0;
        all.record_by_record |= is_written;
        late.back().steps.insert(late.back().steps.begin(),
                                 TRY(make_lookup(*session_, field->lookup(), !is_written)));
      }
    }
    return all;
  }

  const v1::Plan& plan_;
  std::unique_ptr<Session> session_;
  delivery::Watchlist& watchlist_;
  std::optional<Checkpoints> checkpoints_;
  std::vector<delivery::Shape> shapes_;
  std::vector<std::unique_ptr<TableWriter>> writers_;
  std::optional<delivery::Delivery> delivery_;
  bool in_transaction_ = false;
};

class Connector final : public TargetConnector {
 public:
  Result<void> check(const config::ConnectionFile& file) const override {
    return check_target(file);
  }

  Result<void> locate(v1::Plan& plan, const Preparation& preparation) const override {
    const v1::TargetSettings& target = plan.connection().target();
    plan.set_target_identity(
        TRY(connect(plan, target.system(), target.create_tables() && preparation.blobs != nullptr))
            ->identity());
    return {};
  }
  Result<void> describe(v1::Plan& plan, const Preparation& preparation) const override {
    return set_up_tables(plan, preparation);
  }

  Result<Encoding> encoding(const v1::Plan& plan, int section) const override {
    Encoding encoding;
    for (int column = 0; column < plan.outputs(section).table_columns_size(); ++column) {
      auto& steps = encoding.steps.emplace_back();
      if (late_field(plan.connection(), section, column) == nullptr)
        steps.push_back(fitting_for(plan, section, column));
    }
    return encoding;
  }

  Result<std::unique_ptr<Target>> open(const v1::Plan& plan, int epoch, uint64_t owner,
                                       delivery::Watchlist& watchlist) const override {
    return std::make_unique<SqlTarget>(
        plan, TRY(connect(plan, plan.connection().target().system())), epoch, owner, watchlist);
  }
  bool stages() const override { return false; }
};

}  // namespace

const TargetConnector& target_connector() {
  static const Connector connector;
  return connector;
}

}  // namespace penstock::connectors::sql
