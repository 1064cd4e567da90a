#include "runtime/replay.h"

#include <deque>

#include "runtime/runs.h"

namespace penstock::runtime {
namespace {

int section_of(const v1::Plan& plan, const v1::Failure& failure) {
  return static_cast<int>(
      std::ranges::find(plan.outputs(), failure.section(), &v1::Output::section) -
      plan.outputs().begin());
}

class Replay final : public connectors::Source {
 public:
  Replay(const v1::Plan& plan, v1::Position from, FailureQueue queue)
      : plan_(plan), at_(std::move(from)), queue_(queue) {}

  Result<void> read(size_t bytes, v1::Chunk& chunk) override {
    const bool is_done = at_.input() == plan_.inputs_size();
    if (!is_done && TRY(fill())) at_.set_input(waiting_.front().input());
    *chunk.mutable_start() = at_;
    while (!is_done && TRY(fill()) && waiting_.front().input() == at_.input() &&
           chunk.data().size() < bytes)
      TRY(take_record(chunk));
    at_.set_rows(at_.rows() + chunk.retries_size());
    chunk.set_last(is_done || waiting_.empty());
    chunk.set_unrepeatable(true);
    if (chunk.last()) at_.set_input(plan_.inputs_size());
    *chunk.mutable_end() = at_;
    return {};
  }

 private:
  // False at the end.
  Result<bool> fill() {
    while (waiting_.empty()) {
      std::vector<v1::Failure> page = TRY(queue_.page(plan_.rerun_of(), after_));
      if (page.empty()) return false;
      std::ranges::copy_if(page, std::back_inserter(waiting_),
                           [&](const v1::Failure& failure) { return is_replayed(plan_, failure); });
    }
    return true;
  }

  Result<void> take_record(v1::Chunk& chunk) {
    const v1::Failure first = waiting_.front();
    chunk.mutable_data()->append(first.cells());
    v1::Retry& retry = *chunk.add_retries();
    retry.set_origin(first.origin());
    retry.set_line(first.line());
    *retry.mutable_results() = first.results();
    for (; TRY(fill()) && waiting_.front().row() == first.row() &&
           waiting_.front().run() == first.run();
         waiting_.pop_front()) {
      retry.add_sections(section_of(plan_, waiting_.front()));
      if (!waiting_.front().key_known() &&
          whole_id(first.origin().substr(0, first.origin().find('/'))) < plan_.newest_run())
        retry.set_may_be_stale(true);
    }
    return {};
  }

  const v1::Plan& plan_;
  v1::Position at_;
  FailureQueue queue_;
  std::string after_;
  std::deque<v1::Failure> waiting_;
};

}  // namespace

bool is_replayed(const v1::Plan& plan, const v1::Failure& failure) {
  const int section = section_of(plan, failure);
  if (plan.only_corrected() && failure.corrected_for() != plan.run()) return false;
  if (failure.cells().empty() || section == plan.outputs_size()) return false;
  return !failure.written() || (section < plan.connection().sections_size() &&
                                !connectors::only_inserts(plan.connection().sections(section)));
}

std::unique_ptr<connectors::Source> open_replay(const v1::Plan& plan, const v1::Position& from,
                                                FailureQueue queue) {
  return std::make_unique<Replay>(plan, from, queue);
}

}  // namespace penstock::runtime
