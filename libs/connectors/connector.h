#pragma once

#include <functional>

#include "blobs/blobs.h"
#include "config/yaml.h"
#include "delivery/watchlist.h"
#include "formats/format.h"
#include "formats/streams.h"
#include "mapping/step.h"
#include "penstock/v1/topics.pb.h"

// What a kind of source or target has to provide. Connectors are stateless; a run's state is in
// its Source and Target, each of which one thread uses.
namespace penstock::connectors {

class Source {
 public:
  virtual ~Source() = default;
  // Fills the chunk, but for its `sequence` and `fault`, with about `bytes` of whole records.
  virtual Result<void> read(size_t bytes, v1::Chunk& chunk) = 0;
};

class Target {
 public:
  virtual ~Target() = default;
  // Takes over from earlier epochs, and says where to resume: at `stored`, unless it knows better.
  virtual Result<v1::Checkpoint> open(const v1::Checkpoint& stored) = 0;
  // Adds each row's outcome to the batch's counters, and to its failures if it is refused.
  virtual Result<void> write(v1::Batch& batch) = 0;
  // After the last write. It may add to the batch's counters and log.
  virtual Result<void> finish(v1::Batch& batch, bool read_everything) = 0;
  // False if another epoch could not go on from the middle.
  virtual bool allows_checkpoints() const { return true; }
  // Makes what was written durable, and notes in the checkpoint what open() would need.
  virtual Result<void> commit(v1::Checkpoint& checkpoint) = 0;
  // After finish() and its commit.
  virtual Result<void> publish() { return {}; }
};

// The source's fields that a mapping reads.
struct Needs {
  std::vector<std::string> required;
  std::vector<std::string> optional;
  bool all = false;
  std::map<std::string, Needs> of_entities;
};

struct Preparation {
  blobs::Blobs* blobs;      // Null if nothing may be used up, stored or created.
  std::string blob_prefix;  // Removed when the run ends.
  Needs needs;
  // Fills in the stored cursor with that key, if there is one.
  std::function<Result<void>(v1::Cursor&)> find_cursor;
  std::vector<std::string>& notes;  // For the run's log.
};

class SourceConnector {
 public:
  virtual ~SourceConnector() = default;
  // Finds what is wrong without touching the source.
  virtual Result<void> check(const config::ConnectionFile& file) const = 0;
  // Fills the plan's inputs.
  virtual Result<void> prepare(v1::Plan& plan, const Preparation& preparation) const = 0;
  // The keys at which the plan's only input can be cut into about that many parts; perhaps none.
  virtual Result<std::vector<int64_t>> find_cuts(const v1::Plan& /*plan*/, int /*parts*/) const {
    return std::vector<int64_t>();
  }
  // Reads just the input that the position is in; `last` marks its end.
  virtual Result<std::unique_ptr<Source>> open(const v1::Plan& plan, const v1::Position& from,
                                               blobs::Blobs& blobs) const = 0;
};

// How the transformer writes one section's rows for the target.
struct Encoding {
  std::shared_ptr<const formats::Encoder>
      encoder;  // Null for packed rows, with their records and roles.
  formats::Wrapping wrapping;
  std::vector<std::vector<mapping::StepPointer>>
      steps;  // For each column, after the mapping's own.
};

class TargetConnector {
 public:
  virtual ~TargetConnector() = default;
  virtual Result<void> check(const config::ConnectionFile& file) const = 0;
  // Says where the plan's outputs go, before the source is looked at.
  virtual Result<void> locate(v1::Plan& plan, const Preparation& preparation) const = 0;
  // Once the outputs' columns are known.
  virtual Result<void> describe(v1::Plan& /*plan*/, const Preparation& /*preparation*/) const {
    return {};
  }
  virtual Result<Encoding> encoding(const v1::Plan& plan, int section) const = 0;
  virtual Result<std::unique_ptr<Target>> open(const v1::Plan& plan, int epoch, uint64_t owner,
                                               delivery::Watchlist& watchlist) const = 0;
  // Whether nothing shows before publish(), so that a run which fails has written nothing.
  virtual bool stages() const = 0;
  // Removes what the epochs up to this one have left unpublished.
  virtual void discard(const v1::Plan& /*plan*/, int /*epoch*/) const {}
};

// The connection must have passed check_ends().
const SourceConnector& source_of(const v1::Connection& connection);
const TargetConnector& target_of(const v1::Connection& connection);
Result<void> check_ends(const config::ConnectionFile& file);
Result<void> check_system_name(const config::ConnectionFile& file, const std::string& name,
                               const config::Place& place);

// Reads the plan's inputs one after another.
std::unique_ptr<Source> open_inputs(const v1::Plan& plan, const v1::Position& from,
                                    blobs::Blobs& blobs);
std::unique_ptr<formats::Decoder> make_decoder(const v1::Input& input);

inline bool reads_document(const v1::SourceSettings& source) {
  return source.has_file() || source.has_message();
}

// Whether writing a section's row again would add another.
inline bool only_inserts(const v1::Section& section) {
  return section.key().empty() || section.action() == v1::Section::INSERT;
}

}  // namespace penstock::connectors
