#pragma once

#include "blobs/blobs.h"
#include "config/place.h"
#include "formats/format.h"
#include "formats/streams.h"
#include "penstock/v1/topics.pb.h"

// What a kind of source or target has to provide. Connectors are stateless; a run's state is in
// its Source and Target, each of which one thread uses.
namespace penstock::connectors {

class Source {
 public:
  virtual ~Source() = default;
  // Fills `data`, `start`, `end`, `share_read` and `last` with about `bytes` of whole records.
  virtual Result<void> read(size_t bytes, v1::Chunk& chunk) = 0;
};

class Target {
 public:
  virtual ~Target() = default;
  // Takes over from earlier epochs, and says where to resume: at `stored`, unless it knows better.
  virtual Result<v1::Checkpoint> open(const v1::Checkpoint& stored) = 0;
  // Adds each row's outcome to the batch's counters, and to its failures if it is refused.
  virtual Result<void> write(v1::Batch& batch) = 0;
  // Makes what was written durable, and notes in the checkpoint what open() would need.
  virtual Result<void> commit(v1::Checkpoint& checkpoint) = 0;
  // After the last commit of a complete read.
  virtual Result<void> publish() = 0;
};

struct Preparation {
  blobs::Blobs* blobs;              // Null if nothing may be used up or stored.
  std::string blob_prefix;          // Removed when the run ends.
  std::vector<std::string> wanted;  // The fields that the mapping needs.
  std::vector<std::string>& notes;  // For the run's log.
};

class SourceConnector {
 public:
  virtual ~SourceConnector() = default;
  // Finds what is wrong without touching the source.
  virtual Result<void> check(const v1::Connection& connection,
                             const config::Place& place) const = 0;
  // Fills the plan's inputs.
  virtual Result<void> prepare(v1::Plan& plan, const Preparation& preparation) const = 0;
  virtual Result<std::unique_ptr<Source>> open(const v1::Plan& plan, const v1::Position& from,
                                               blobs::Blobs& blobs) const = 0;
};

// How the transformer writes one section's rows for the target.
struct Encoding {
  std::shared_ptr<const formats::Encoder> encoder;
  formats::Wrapping wrapping;
};

class TargetConnector {
 public:
  virtual ~TargetConnector() = default;
  virtual Result<void> check(const v1::Connection& connection,
                             const config::Place& place) const = 0;
  // Says where each of the plan's outputs goes. Their columns are not known yet.
  virtual Result<void> prepare(v1::Plan& plan) const = 0;
  virtual Result<Encoding> encoding(const v1::Plan& plan, int section) const = 0;
  virtual Result<std::unique_ptr<Target>> open(const v1::Plan& plan, int epoch,
                                               uint64_t owner) const = 0;
  // Whether nothing shows before publish(), so that a run which fails has written nothing.
  virtual bool stages() const = 0;
  // Removes what the epochs up to this one have left unpublished.
  virtual void discard(const v1::Plan& plan, int epoch) const = 0;
};

// The connection must have passed check_ends().
const SourceConnector& source_of(const v1::Connection& connection);
const TargetConnector& target_of(const v1::Connection& connection);
Result<void> check_ends(const v1::Connection& connection, const config::Place& place);

std::unique_ptr<formats::Decoder> make_decoder(const v1::Input& input);

}  // namespace penstock::connectors
