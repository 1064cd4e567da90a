#pragma once

#include "connectors/sql/session.h"

namespace penstock::connectors::sql {

// A run's row in the target's table `penstock_checkpoints`. It changes in the same transaction as
// the data, so it says exactly what the target holds, and only its owner can commit.
class Checkpoints {
 public:
  static Result<void> create_table(Session& session);

  Checkpoints(Session& session, std::string run, int epoch, uint64_t owner);

  // Ends the earlier owner's session, and gives its last checkpoint if there was one.
  Result<std::optional<v1::Checkpoint>> take_over();
  // Within the transaction. A kConflict if the run has another owner by now.
  Result<void> save(const v1::Checkpoint& checkpoint);

 private:
  Result<void> end_other_session();
  Error taken_over() const {
    return Error::conflict("run {} was taken over by another process", run_);
  }

  Session& session_;
  std::string run_;
  std::string epoch_;
  std::string owner_;
};

}  // namespace penstock::connectors::sql
