#pragma once

#include "base/result.h"
#include "penstock/v1/topics.pb.h"

namespace penstock::runtime {

// One attempt at a run. Services drop whatever belongs to an epoch that they do not hold.
struct Epoch {
  std::string run;
  int number = 0;

  static Epoch of(const v1::Envelope& envelope) { return {envelope.run(), envelope.epoch()}; }
  static Epoch of(const v1::RunRecord& record) { return {record.run().id(), record.epoch()}; }
  v1::Envelope envelope(uint64_t loader = 0) const {
    v1::Envelope addressed;
    addressed.set_run(run);
    addressed.set_epoch(number);
    addressed.set_loader(loader);
    return addressed;
  }
  auto operator<=>(const Epoch&) const = default;
};

inline v1::Fault fault_of(const Error& error) {
  v1::Fault fault;
  fault.set_message(error.describe());
  fault.set_transient(error.kind() == Error::Kind::kTransient);
  return fault;
}

inline v1::Fault handover(const std::string& reason) {
  v1::Fault fault = fault_of(Error::transient("{}", reason));
  fault.set_blameless(true);
  return fault;
}

inline Error error_of(const v1::Fault& fault) {
  return {fault.transient() ? Error::Kind::kTransient : Error::Kind::kFatal, fault.message()};
}

}  // namespace penstock::runtime
