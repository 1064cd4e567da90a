#pragma once

#include "config/yaml.h"
#include "penstock/v1/api.pb.h"

// Trying a connection without running it. Nothing is written, stored or used up.
namespace penstock::runtime {

// A source or target that cannot be reached now may well be there later, so that is a warning.
Result<v1::ValidateReply> validate(const config::ConnectionFile& file);
// Values that only the target can give, such as results, are left out.
Result<v1::PreviewReply> preview(const config::ConnectionFile& file, int64_t records);

v1::OpenFailure present(const v1::Failure& failure, const v1::Plan& plan);

}  // namespace penstock::runtime
