#include "connectors/connector.h"

namespace penstock::connectors {
namespace {

class Inputs final : public Source {
 public:
  Inputs(const v1::Plan& plan, v1::Position from, blobs::Blobs& blobs)
      : plan_(plan), at_(std::move(from)), blobs_(blobs) {
    for (int i = 0; i < plan.inputs_size(); ++i) {
      total_bytes_ += weight(i);
      bytes_done_ += i < at_.input() ? weight(i) : 0;
    }
  }

  Result<void> read(size_t bytes, v1::Chunk& chunk) override {
    while (at_.input() < plan_.inputs_size() && plan_.inputs(at_.input()).elsewhere()) next_input();
    *chunk.mutable_start() = at_;
    if (at_.input() < plan_.inputs_size()) {
      TRY_WITHIN(read_input(plan_.inputs(at_.input()), bytes, chunk), "{}",
                 plan_.inputs(at_.input()).name());
      chunk.set_share_read(total_bytes_ == 0
                               ? 0
                               : (bytes_done_ + chunk.share_read() * weight(at_.input())) /
                                     total_bytes_);
      if (chunk.last()) {
        chunk.set_unrepeatable(false);
        next_input();
      }
    }
    *chunk.mutable_end() = at_;
    chunk.set_last(at_.input() == plan_.inputs_size());
    return {};
  }

 private:
  double weight(int input) const {
    return plan_.inputs(input).elsewhere() ? 0 : static_cast<double>(plan_.inputs(input).bytes());
  }

  void next_input() {
    bytes_done_ += weight(at_.input());
    v1::Position next;
    next.set_input(at_.input() + 1);
    next.set_rows(at_.rows());
    at_ = next;
    source_.reset();
  }

  Result<void> read_next(size_t bytes, v1::Chunk& chunk) {
    if (!source_) source_ = TRY(source_of(plan_.connection()).open(plan_, at_, blobs_));
    TRY(source_->read(bytes, chunk));
    at_ = chunk.end();
    return {};
  }

  // One of several systems is passed over if it fails before it has given a record.
  Result<void> read_input(const v1::Input& input, size_t bytes, v1::Chunk& chunk) {
    const bool may_pass = plan_.connection().source().systems_size() > 1 &&
                          plan_.connection().on_error() != v1::Connection::ABORT && !source_ &&
                          at_.key().empty();
    Result<void> outcome =
        input.error().empty() ? read_next(bytes, chunk) : Error::fatal("{}", input.error());
    if (outcome || !may_pass) return outcome;
    chunk.Clear();
    *chunk.mutable_start() = at_;
    chunk.set_input_error(outcome.error().describe());
    chunk.set_last(true);
    return {};
  }

  const v1::Plan& plan_;
  v1::Position at_;
  blobs::Blobs& blobs_;
  double total_bytes_ = 0;
  double bytes_done_ = 0;
  std::unique_ptr<Source> source_;
};

}  // namespace

std::unique_ptr<Source> open_inputs(const v1::Plan& plan, const v1::Position& from,
                                    blobs::Blobs& blobs) {
  return std::make_unique<Inputs>(plan, from, blobs);
}

}  // namespace penstock::connectors
