#pragma once

#include <memory>

#include "formats/format.h"

namespace penstock::formats {

// For rows as in record/packed.h.
std::unique_ptr<Decoder> make_packed_decoder(size_t columns);
// Its head is a row of the names.
std::unique_ptr<Encoder> make_packed_encoder(std::vector<std::string> names);

}  // namespace penstock::formats
