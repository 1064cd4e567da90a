#pragma once

#include "api/gate.h"
#include "net/http_server.h"

namespace penstock::api {

// Answers a request by the method whose `route` it fits.
void answer_http(Gate& gate, net::Exchange& exchange);
void refuse_http(net::Exchange& exchange, const Error& error, int status = 0);

}  // namespace penstock::api
