#include "api/http_gateway.h"

#include "base/text.h"
#include "config/json.h"
#include "net/url.h"

namespace penstock::api {
namespace {

using google::protobuf::FieldDescriptor;
using Fields = std::map<std::string, std::string>;

constexpr std::string_view kJson = "application/json";
constexpr std::string_view kJsonLines = "application/x-ndjson";

struct Match {
  const Method* method = nullptr;
  bool is_raw = false;
  Fields fields;
  bool path_is_known = false;
};

// The values of the pattern's {names}.
std::optional<Fields> fit(std::string_view pattern, std::string_view path) {
  Fields fields;
  while (!pattern.empty() && !path.empty()) {
    const std::string_view wanted = take_until(pattern, '/');
    const std::string_view given = take_until(path, '/');
    if (wanted.starts_with('{') && !given.empty()) {
      fields[std::string(wanted.substr(1, wanted.size() - 2))] = net::percent_decode(given);
    } else if (wanted != given) {
      return std::nullopt;
    }
  }
  return pattern.empty() && path.empty() ? std::optional(fields) : std::nullopt;
}

Match find_route(const Methods& methods, std::string_view verb, std::string_view path) {
  Match match;
  for (const auto& [method, handler] : methods.all()) {
    for (const bool is_raw : {false, true}) {
      std::string_view pattern = is_raw ? route_of(*method).raw_http() : route_of(*method).http();
      const std::string_view wanted = take_until(pattern, ' ');
      const auto fields = wanted.empty() ? std::nullopt : fit(pattern, path);
      if (fields && wanted == verb) return {method, is_raw, *fields};
      match.path_is_known |= fields.has_value();
    }
  }
  return match;
}

Result<void> set_field(Message& request, const std::string& name, const std::string& value) {
  const FieldDescriptor* field = request.GetDescriptor()->FindFieldByName(name);
  const auto type = field != nullptr ? field->type() : FieldDescriptor::TYPE_MESSAGE;
  const auto& access = *request.GetReflection();
  if (type == FieldDescriptor::TYPE_MESSAGE || type == FieldDescriptor::TYPE_BYTES)
    return Error::invalid("there is no parameter {}", cite(name));
  if (type == FieldDescriptor::TYPE_STRING && valid_utf8(value) == value) {
    access.SetString(&request, field, value);
  } else if (type == FieldDescriptor::TYPE_BOOL && (value == "true" || value == "false")) {
    access.SetBool(&request, field, value == "true");
  } else if (type == FieldDescriptor::TYPE_INT32 && parse_integer<int32_t>(value)) {
    access.SetInt32(&request, field, *parse_integer<int32_t>(value));
  } else if (type == FieldDescriptor::TYPE_INT64 && parse_integer<int64_t>(value)) {
    access.SetInt64(&request, field, *parse_integer<int64_t>(value));
  } else {
    return Error::invalid("{} cannot be {}", name, cite(value));
  }
  return {};
}

Result<std::unique_ptr<Message>> make_request(const Match& match, const net::Exchange& exchange,
                                              std::string_view query, std::string body) {
  auto request = make_message(*match.method->input_type());
  const auto& type = *request->GetDescriptor();
  if (match.is_raw && !body.empty()) {
    request->GetReflection()->SetString(request.get(), type.FindFieldByName("payload"),
                                        std::move(body));
  } else if (!body.empty()) {
    TRY(config::from_json(body, *request));
  }
  Fields fields = match.fields;
  fields.merge(net::parse_query(query));
  if (const std::string_view key = exchange.header("Idempotency-Key");
      !key.empty() && type.FindFieldByName("idempotency_key") != nullptr)
    fields.emplace("idempotency_key", key);
  for (const auto& [name, value] : fields) TRY(set_field(*request, name, value));
  return request;
}

std::string error_json(const Error& error) {
  return fmt::format("{{\"error\":{},\"code\":\"{}\"}}\n",
                     json_string(valid_utf8(error.describe())), status_of(error).name);
}

void perform(const Gate& gate, const Match& match, const Message& request, const Call& call,
             net::Exchange& exchange) {
  std::string answer;
  bool is_streaming = false;
  bool is_pending = false;
  const Result<void> outcome = gate.invoke(request, call, [&](const Message& reply) {
    answer = config::to_json(reply) + "\n";
    const auto* run = dynamic_cast<const v1::Run*>(&reply);
    is_pending = match.is_raw && run != nullptr && !run->has_ended();
    is_streaming = match.method->server_streaming();
    return !is_streaming || exchange.send_piece(kJsonLines, answer);
  });
  if (is_streaming) {
    if (!outcome) exchange.send_piece(kJsonLines, error_json(outcome.error()));
  } else if (outcome) {
    exchange.reply(is_pending ? 202 : 200, kJson, answer);
  } else {
    refuse_http(exchange, outcome.error());
  }
}

}  // namespace

void refuse_http(net::Exchange& exchange, const Error& error, int status) {
  exchange.reply(status != 0 ? status : status_of(error).http, kJson, error_json(error));
}

void answer_http(Gate& gate, net::Exchange& exchange) {
  std::string_view query = exchange.target();
  const std::string_view path = take_until(query, '?');
  const Match match = find_route(gate.methods(), exchange.verb(), path);
  if (match.method == nullptr)
    return refuse_http(
        exchange,
        Error::of(Error::Kind::kNotFound, "this server has no {} {}", exchange.verb(), cite(path)),
        match.path_is_known ? 405 : 404);
  const auto caller = gate.admit(*match.method, exchange.header("Authorization"));
  if (!caller) return refuse_http(exchange, caller.error());
  auto body = exchange.read_body();
  if (!body && body.error().kind() == Error::Kind::kOverLimit)
    return refuse_http(exchange, body.error().hint("the server's --max-request-mib sets that"),
                       413);
  if (!body) return refuse_http(exchange, body.error(), 400);
  const auto request = make_request(match, exchange, query, body.take());
  if (!request) return refuse_http(exchange, request.error());
  perform(gate, match, **request, {*caller, [&] { return exchange.stream().has_hung_up(); }},
          exchange);
}

}  // namespace penstock::api
