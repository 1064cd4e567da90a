#pragma once

#include "bus/bus.h"

// An envelope as a Kafka message: a letter for the form, then protobuf, LZ4 or a blob's name.
namespace penstock::bus::kafka {

Result<std::string> to_wire(const v1::Envelope& envelope, blobs::Blobs& blobs);
// Nothing if its blob is gone, as when the message comes a second time.
Result<std::optional<v1::Envelope>> from_wire(std::string_view message, Topic topic,
                                              blobs::Blobs& blobs);

}  // namespace penstock::bus::kafka
