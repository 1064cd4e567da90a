#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/grpcpp.h>
#include <grpcpp/impl/client_unary_call.h>
#include <grpcpp/impl/codegen/proto_utils.h>
#include <grpcpp/support/method_handler.h>
#include <grpcpp/support/sync_stream.h>

#include <deque>

#include "api/channel.h"
#include "base/text.h"
#include "rpc/grpc_server.h"
#include "telemetry/log.h"

// Both ends of gRPC. They register and call methods as generated stubs would, but from the protos'
// descriptors, so a new method needs no code here.
namespace penstock::api {
namespace {

using grpc::ByteBuffer;
using grpc::internal::RpcMethod;

std::string path_of(const Method& method) {
  return fmt::format("/{}/{}", method.service()->full_name(), method.name());
}

Result<std::string> read_pem(const std::string& path) {
  return path.empty() ? std::string() : read_file(path, 16 << 20);
}

void take_over_logging() {
  gpr_set_log_function([](gpr_log_func_args* entry) {
    telemetry::log(telemetry::Level::kDebug, std::string("gRPC: ") + entry->message);
  });
  google::protobuf::SetLogHandler(nullptr);
}

class Service final : public grpc::Service {
 public:
  explicit Service(Gate& gate) : gate_(gate) {}

  // On the wire, a single reply is a stream of one.
  void offer(const Method& method) {
    const auto handle = [this, &method](Service* /*self*/, grpc::ServerContext* context,
                                        const ByteBuffer* request,
                                        grpc::ServerWriter<Message>* writer) {
      const Result<void> outcome = answer(method, *context, *request, *writer);
      constexpr size_t kLongestErrorBytes = 2000;  // It travels in a header.
      return outcome ? grpc::Status::OK
                     : grpc::Status(
                           static_cast<grpc::StatusCode>(status_of(outcome.error()).grpc),
                           valid_utf8(outcome.error().describe().substr(0, kLongestErrorBytes)));
    };
    AddMethod(new grpc::internal::RpcServiceMethod(
        paths_.emplace_back(path_of(method)).c_str(), RpcMethod::SERVER_STREAMING,
        new grpc::internal::ServerStreamingHandler<Service, ByteBuffer, Message>(handle, this)));
  }

 private:
  Result<void> answer(const Method& method, grpc::ServerContext& context, ByteBuffer bytes,
                      grpc::ServerWriter<Message>& writer) {
    const auto header = context.client_metadata().find("authorization");
    const v1::Token caller = TRY(
        gate_.admit(method, header == context.client_metadata().end()
                                ? ""
                                : std::string_view(header->second.data(), header->second.size())));
    const auto request = make_message(*method.input_type());
    if (!grpc::SerializationTraits<Message>::Deserialize(&bytes, request.get()).ok())
      return Error::invalid("the request is no {}", method.input_type()->name());
    return gate_.invoke(*request, {caller, [&] { return context.IsCancelled(); }},
                        [&](const Message& reply) { return writer.Write(reply); });
  }

  Gate& gate_;
  std::deque<std::string> paths_;
};

class Server final : public GrpcServer {
 public:
  Result<void> start(const GrpcSettings& settings, Gate& gate) {
    take_over_logging();
    grpc::EnableDefaultHealthCheckService(true);
    grpc::reflection::InitProtoReflectionServerBuilderPlugin();
    auto credentials = grpc::InsecureServerCredentials();
    if (!settings.tls.certificate.empty()) {
      grpc::SslServerCredentialsOptions tls(
          settings.tls.authority.empty()
              ? GRPC_SSL_DONT_REQUEST_CLIENT_CERTIFICATE
              : GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY);
      tls.pem_root_certs = TRY(read_pem(settings.tls.authority));
      tls.pem_key_cert_pairs.push_back(
          {TRY(read_pem(settings.tls.key)), TRY(read_pem(settings.tls.certificate))});
      credentials = grpc::SslServerCredentials(tls);
    }
    grpc::ServerBuilder builder;
    int port = 0;
    builder.AddListeningPort(settings.address.text(), credentials, &port);
    builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT,
                               0);  // Or two servers could share a port unnoticed.
    builder.SetMaxReceiveMessageSize(static_cast<int>(settings.most_request_bytes));
    for (const auto& [method, handler] : gate.methods().all())
      services_.try_emplace(method->service(), gate).first->second.offer(*method);
    for (auto& [description, service] : services_) builder.RegisterService(&service);
    server_ = builder.BuildAndStart();
    if (!server_ || port == 0)
      return Error::fatal("cannot listen for gRPC on {}", settings.address.text())
          .hint("--grpc names another address");
    address_ = {settings.address.host, static_cast<uint16_t>(port)};
    return {};
  }

  ~Server() override {
    if (server_)
      server_->Shutdown(std::chrono::system_clock::now() + std::chrono::milliseconds(500));
  }

  const net::Address& address() const override { return address_; }
  void set_healthy(bool healthy) override {
    server_->GetHealthCheckService()->SetServingStatus(healthy);
  }

 private:
  std::map<const google::protobuf::ServiceDescriptor*, Service> services_;
  std::unique_ptr<grpc::Server> server_;
  net::Address address_;
};

class Client final : public Channel {
 public:
  Client(std::shared_ptr<grpc::Channel> channel, Remote remote)
      : channel_(std::move(channel)), remote_(std::move(remote)) {}

  Result<void> call(const Message& request, const Emit& emit) override {
    const Method& method = method_of(*request.GetDescriptor());
    const std::string path = path_of(method);
    grpc::ClientContext context;
    if (!remote_.token.empty()) context.AddMetadata("authorization", "Bearer " + remote_.token);
    const std::unique_ptr<grpc::ClientReader<Message>> reader(
        grpc::internal::ClientReaderFactory<Message>::Create(
            channel_.get(), RpcMethod(path.c_str(), RpcMethod::SERVER_STREAMING), &context,
            request));
    bool wants_more = true;
    for (const auto reply = make_message(*method.output_type());
         wants_more && reader->Read(reply.get());)
      wants_more = emit(*reply);
    if (!wants_more) context.TryCancel();
    const grpc::Status status = reader->Finish();
    if (status.ok() || !wants_more) return {};
    const Error error = error_for_grpc(status.error_code(), status.error_message());
    if (status.error_code() == grpc::UNIMPLEMENTED)
      return Error::fatal("{} does not serve {}", remote_.address, method.name())
          .hint("--server needs a scheduler's gRPC address");
    return status.error_code() == grpc::UNAVAILABLE ? error.within("{}", remote_.address) : error;
  }

 private:
  std::shared_ptr<grpc::Channel> channel_;
  Remote remote_;
};

}  // namespace

Result<std::unique_ptr<GrpcServer>> GrpcServer::start(const GrpcSettings& settings, Gate& gate) {
  auto server = std::make_unique<Server>();
  TRY(server->start(settings, gate));
  return server;
}

Result<std::unique_ptr<Channel>> open_grpc_channel(const Remote& remote) {
  take_over_logging();
  const net::Address address = TRY(net::Address::parse(remote.address, 9090));
  if (!std::ranges::all_of(remote.token, [](char c) { return c >= ' ' && c <= '~'; }))
    return Error::invalid("the token has a character that no token has");
  auto credentials = grpc::InsecureChannelCredentials();
  if (!remote.tls.authority.empty() || !remote.tls.certificate.empty() ||
      (!net::is_this_machine(address.host) && !remote.allows_plaintext)) {
    TRY(net::Tls::for_client(remote.tls));  // gRPC would abort on some mistakes in the files.
    credentials =
        grpc::SslCredentials({TRY(read_pem(remote.tls.authority)), TRY(read_pem(remote.tls.key)),
                              TRY(read_pem(remote.tls.certificate))});
  }
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, net::is_this_machine(address.host) ? 0 : 1);
  return std::make_unique<Client>(grpc::CreateCustomChannel(address.text(), credentials, arguments),
                                  remote);
}

}  // namespace penstock::api
