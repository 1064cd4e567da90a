#pragma once

#include "delivery/watchlist.h"
#include "delivery/writer.h"
#include "penstock/v1/topics.pb.h"

namespace penstock::delivery {

// Applies batches to a destination so that it ends as if each record had gone through all sections
// before the next. A failure that it adds has no record yet; the loader supplies that.
class Delivery {
 public:
  // What remains to be done to a column once earlier rows are written.
  struct LateSteps {
    int column;
    std::vector<mapping::StepPointer> steps;
  };
  struct Settings {
    std::vector<std::vector<LateSteps>> late;  // By section.
    bool record_by_record = false;             // Sections see each other's rows, or their own.
  };

  Delivery(const v1::Plan& plan, const std::vector<Shape>& shapes, Destination& destination,
           Watchlist& watchlist, Settings settings);

  Result<void> write(v1::Batch& batch);
  // Mirrors deletions after the last batch, or says in the batch's log why not.
  Result<void> finish(v1::Batch& batch, bool read_everything);

 private:
  struct Row {
    Cell* cells;
    uint32_t record;
    v1::RowRole role;
  };
  struct Section {
    const Shape& shape;
    Writer writer;
    std::vector<Cell> cells;
    std::vector<Row> rows;
    // By record.
    std::vector<const Cell*> results;
    std::vector<bool> rejected;
    std::unordered_multimap<uint32_t, const Cell*> failed_keys;
    bool saw_rows = false;
    bool saw_unknown_key = false;
  };

  void unpack(v1::Batch& batch);
  void restore(uint32_t from, uint32_t to);
  Result<void> apply(uint32_t from, uint32_t to);
  Result<void> apply_or_abort(uint32_t from, uint32_t to);
  Result<void> apply_section(int index, uint32_t from, uint32_t to);
  void follow_links(int index, std::span<Row> rows);
  Result<void> run_late_steps(int index, std::span<Row> rows);
  Result<bool> admit(int index, Row& row);
  void count(int index, const Item& item);
  void reject(int index, Row& row, int column, std::string reason);
  Result<void> note_presence(int index, std::span<const Row> rows);
  void complete_failures();
  std::string stamp_of(uint32_t record) const;
  v1::Counters& counters(int index) { return *batch_->mutable_sections(index)->mutable_counters(); }

  const v1::Plan& plan_;
  Destination& destination_;
  Watchlist& watchlist_;
  Settings settings_;
  bool aborts_;
  std::vector<Section> sections_;
  v1::Batch* batch_ = nullptr;
  mapping::Workspace work_;
  std::vector<Item> items_;
  uint32_t applied_ = 0;  // How many records an abort has left in place.
};

}  // namespace penstock::delivery
