#include "net/stream.h"

#include <netdb.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <poll.h>

#include <cstring>

namespace penstock::net {
namespace {

using Found = std::unique_ptr<addrinfo, FreeWith<freeaddrinfo>>;

Error from_errno() { return Error::transient("{}", std::strerror(errno)); }

std::string tls_problem() {
  const auto code = ERR_get_error();
  const char* reason =
      ERR_SYSTEM_ERROR(code) ? std::strerror(ERR_GET_REASON(code)) : ERR_reason_error_string(code);
  return reason != nullptr ? reason : "the connection was closed";
}

Result<Found> resolve(const Address& address) {
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  const int outcome =
      getaddrinfo(address.host.c_str(), std::to_string(address.port).c_str(), &hints, &found);
  if (outcome != 0)
    return Error::transient("cannot find {}: {}", address.host, gai_strerror(outcome));
  return Found(found);
}

File open_socket(const addrinfo& where) {
  return {socket(where.ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0), "a socket"};
}

void switch_on(const File& socket, int level, int option) {
  const int on = 1;
  setsockopt(socket.descriptor(), level, option, &on, sizeof(on));
}

}  // namespace

Result<Tls> Tls::load(const TlsFiles& files) {
  Tls tls;
  tls.context_.reset(SSL_CTX_new(TLS_method()), SSL_CTX_free);
  SSL_CTX* context = tls.context_.get();
  SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
  SSL_CTX_set_options(context, SSL_OP_IGNORE_UNEXPECTED_EOF | SSL_OP_NO_RENEGOTIATION);
  const auto unusable = [](const std::string& path) {
    return Error::invalid("cannot use {} for TLS: {}", path, tls_problem());
  };
  if (files.certificate.empty() != files.key.empty())
    return Error::invalid("a TLS certificate and its key must be given together");
  if (!files.key.empty() &&
      SSL_CTX_use_certificate_chain_file(context, files.certificate.c_str()) != 1)
    return unusable(files.certificate);
  if (!files.key.empty() &&
      SSL_CTX_use_PrivateKey_file(context, files.key.c_str(), SSL_FILETYPE_PEM) != 1)
    return unusable(files.key);
  if (!files.authority.empty() && SSL_CTX_load_verify_file(context, files.authority.c_str()) != 1)
    return unusable(files.authority);
  return tls;
}

Result<Tls> Tls::for_client(const TlsFiles& files) {
  Tls tls = TRY(load(files));
  if (files.authority.empty()) SSL_CTX_set_default_verify_paths(tls.context_.get());
  SSL_CTX_set_verify(tls.context_.get(), SSL_VERIFY_PEER, nullptr);
  return tls;
}

Result<Tls> Tls::for_server(const TlsFiles& files) {
  Tls tls = TRY(load(files));
  if (!files.authority.empty()) SSL_CTX_set_verify(tls.context_.get(), SSL_VERIFY_PEER, nullptr);
  // Without one, a client that resumes a verified session is refused.
  SSL_CTX_set_session_id_context(tls.context_.get(), reinterpret_cast<const unsigned char*>("1"),
                                 1);
  return tls;
}

void Stream::FreeSession::operator()(SSL* session) const {
  SSL_shutdown(session);
  SSL_free(session);
}

Stream::Stream(File socket) : socket_(std::move(socket)) {
  switch_on(socket_, IPPROTO_TCP, TCP_NODELAY);
}

Result<void> Stream::wait_for(int16_t event) const {
  const auto left =
      std::chrono::ceil<std::chrono::milliseconds>(deadline_ - std::chrono::steady_clock::now());
  pollfd wanted{descriptor(), event, 0};
  if (left.count() <= 0 || poll(&wanted, 1, static_cast<int>(left.count())) == 0)
    return Error::transient("it took too long");
  return {};
}

Result<size_t> Stream::repeat_plain(int16_t event, const auto& attempt) {
  while (true) {
    if (const ssize_t done = attempt(); done >= 0) return done;
    if (errno != EAGAIN && errno != EINTR) return from_errno();
    TRY(wait_for(event));
  }
}

Result<size_t> Stream::repeat_tls(const auto& attempt) {
  while (true) {
    ERR_clear_error();
    const int done = attempt(session_.get());
    const int problem = SSL_get_error(session_.get(), done);
    if (done > 0 || problem == SSL_ERROR_ZERO_RETURN) return std::max(done, 0);
    if (problem != SSL_ERROR_WANT_READ && problem != SSL_ERROR_WANT_WRITE)
      return Error::transient("TLS: {}", tls_problem());
    TRY(wait_for(problem == SSL_ERROR_WANT_READ ? POLLIN : POLLOUT));
  }
}

void Stream::start_tls(const Tls& tls) {
  session_.reset(SSL_new(tls.context_.get()));
  SSL_set_fd(session_.get(), descriptor());
}

Result<Stream> Stream::connect(const Address& address, const std::optional<Tls>& tls,
                               std::chrono::milliseconds patience) {
  const auto attempt = [&](const addrinfo& where) -> Result<Stream> {
    Stream stream(open_socket(where));
    stream.allow(patience);
    if (::connect(stream.descriptor(), where.ai_addr, where.ai_addrlen) != 0 &&
        errno != EINPROGRESS)
      return from_errno();
    TRY(stream.wait_for(POLLOUT));
    int problem = 0;
    socklen_t size = sizeof(problem);
    getsockopt(stream.descriptor(), SOL_SOCKET, SO_ERROR, &problem, &size);
    if (problem != 0) return Error::transient("{}", std::strerror(problem));
    return stream;
  };
  const Found found = TRY(resolve(address));
  Result<Stream> stream = attempt(*found);
  for (const addrinfo* next = found->ai_next; !stream && next != nullptr; next = next->ai_next)
    stream = attempt(*next);
  if (!stream || !tls) return stream;
  stream->start_tls(*tls);
  SSL_set_tlsext_host_name(stream->session_.get(), address.host.c_str());
  SSL_set1_host(stream->session_.get(), address.host.c_str());
  TRY(stream->repeat_tls(SSL_connect));
  return stream;
}

Result<void> Stream::accept_tls(const Tls& tls) {
  start_tls(tls);
  TRY(repeat_tls(SSL_accept));
  return {};
}

Result<size_t> Stream::read(char* into, size_t size) {
  if (!session_) return repeat_plain(POLLIN, [&] { return recv(descriptor(), into, size, 0); });
  return repeat_tls([&](SSL* session) {
    return SSL_read(session, into, static_cast<int>(std::min<size_t>(size, INT_MAX)));
  });
}

Result<void> Stream::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const int size = static_cast<int>(std::min<size_t>(bytes.size(), INT_MAX));
    const size_t done = TRY(
        session_ ? repeat_tls([&](SSL* session) { return SSL_write(session, bytes.data(), size); })
                 : repeat_plain(POLLOUT, [&] {
                     return send(descriptor(), bytes.data(), size, MSG_NOSIGNAL);
                   }));
    if (done == 0) return Error::transient("the connection was closed");
    bytes.remove_prefix(done);
  }
  return {};
}

bool Stream::has_hung_up() const {
  pollfd wanted{descriptor(), POLLRDHUP, 0};
  return poll(&wanted, 1, 0) > 0;
}

bool Stream::peer_is_certified() const {
  return session_ && SSL_get0_peer_certificate(session_.get()) != nullptr;
}

Result<File> listen(Address& address) {
  const Found found = TRY(resolve(address));
  File socket = open_socket(*found);
  switch_on(socket, SOL_SOCKET, SO_REUSEADDR);
  if (bind(socket.descriptor(), found->ai_addr, found->ai_addrlen) != 0 ||
      ::listen(socket.descriptor(), SOMAXCONN) != 0)
    return Error::system("listen on", address.text());
  sockaddr_in6 bound{};  // IPv4 has its port in the same place.
  socklen_t size = sizeof(bound);
  getsockname(socket.descriptor(), reinterpret_cast<sockaddr*>(&bound), &size);
  address.port = ntohs(bound.sin6_port);
  return socket;
}

}  // namespace penstock::net
