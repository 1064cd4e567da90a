#include "net/http_server.h"

#include <poll.h>
#include <sys/socket.h>

#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
#include <set>

#include "base/text.h"
#include "base/workers.h"

namespace penstock::net {
namespace {

namespace http = boost::beast::http;
using std::chrono::seconds;

constexpr size_t kMostConnections = 1024;
constexpr uint32_t kMostHeaderBytes = 16 << 10;
constexpr size_t kReadBytes = 64 << 10;
constexpr seconds kHeaderTime(30);  // It includes the wait for the next request.
constexpr seconds kBodyTime(300);
constexpr seconds kLingerTime(2);

class Turn final : public Exchange {
 public:
  Turn(Stream& stream, boost::beast::flat_buffer& buffer, size_t most_body_bytes)
      : stream_(stream), buffer_(buffer), most_body_bytes_(most_body_bytes) {
    parser_.header_limit(kMostHeaderBytes);
    parser_.body_limit(UINT64_MAX);
  }

  // False if the connection cannot be used again.
  bool take(const HttpServer::Handler& handler) {
    stream_.allow(kHeaderTime);
    if (const Result<void> read = parse_until([&] { return parser_.is_header_done(); }); !read) {
      if (read.error().kind() != Error::Kind::kTransient)
        reply(400, "text/plain", read.error().message() + "\n");
      return false;
    }
    handler(*this);
    if (in_pieces_ && is_chunked()) send("0\r\n\r\n");
    return keeps_alive();
  }

  std::string_view verb() const override { return parser_.get().method_string(); }
  std::string_view target() const override { return parser_.get().target(); }
  std::string_view header(std::string_view name) const override { return parser_.get()[name]; }
  const Stream& stream() const override { return stream_; }

  Result<std::string> read_body() override {
    const auto is_too_long = [&] {
      return std::max<size_t>(parser_.content_length().value_or(0), parser_.get().body().size()) >
             most_body_bytes_;
    };
    if (!is_too_long() && equals_ignoring_case(header("Expect"), "100-continue"))
      send("HTTP/1.1 100 Continue\r\n\r\n");
    stream_.allow(kBodyTime);
    TRY(parse_until([&] { return parser_.is_done() || is_too_long(); }));
    if (is_too_long())
      return Error::of(Error::Kind::kOverLimit, "a request may have at most {} MiB",
                       most_body_bytes_ >> 20);
    return std::move(parser_.get().body());
  }

  void reply(int status, std::string_view type, std::string_view body) override {
    send(head(status, type, fmt::format("Content-Length: {}\r\n", body.size()))
             .append(verb() == "HEAD" ? "" : body));
  }

  bool send_piece(std::string_view type, std::string_view piece) override {
    if (!std::exchange(in_pieces_, true))
      send(head(200, type, is_chunked() ? "Transfer-Encoding: chunked\r\n" : ""));
    return piece.empty()
               ? is_sound_
               : send(is_chunked() ? fmt::format("{:x}\r\n{}\r\n", piece.size(), piece) : piece);
  }

 private:
  bool is_chunked() const { return parser_.get().version() >= 11; }
  bool keeps_alive() const {
    return is_sound_ && parser_.is_done() && parser_.keep_alive() && (!in_pieces_ || is_chunked());
  }

  Result<void> parse_until(const auto& is_done) {
    while (!is_done()) {
      boost::system::error_code error = http::error::need_more;
      if (buffer_.size() > 0) buffer_.consume(parser_.put(buffer_.data(), error));
      if (!error) continue;
      if (error != http::error::need_more || buffer_.size() > kMostHeaderBytes)
        return Error::invalid("this is not a valid HTTP request: {}", error.message());
      const size_t got =
          TRY(stream_.read(static_cast<char*>(buffer_.prepare(kReadBytes).data()), kReadBytes));
      if (got == 0) return Error::transient("the request was cut off");
      buffer_.commit(got);
    }
    return {};
  }

  std::string head(int status, std::string_view type, std::string_view length) const {
    return fmt::format(
        "HTTP/1.1 {} {}\r\nContent-Type: {}\r\n{}Connection: {}\r\n{}Cache-Control: "
        "no-store\r\nX-Content-Type-Options: nosniff\r\n\r\n",
        status, std::string_view(http::obsolete_reason(http::int_to_status(status))), type, length,
        keeps_alive() ? "keep-alive" : "close",
        status == 401   ? "WWW-Authenticate: Bearer\r\n"
        : status == 429 ? "Retry-After: 1\r\n"
                        : "");
  }

  bool send(std::string_view bytes) {
    stream_.allow(kBodyTime);
    return is_sound_ = is_sound_ && stream_.write(bytes);
  }

  Stream& stream_;
  boost::beast::flat_buffer& buffer_;
  const size_t most_body_bytes_;
  http::request_parser<http::string_body> parser_;
  bool in_pieces_ = false;
  bool is_sound_ = true;
};

class Server final : public HttpServer {
 public:
  Server(HttpSettings settings, Handler handler, File listener)
      : settings_(std::move(settings)),
        handler_(std::move(handler)),
        listener_(std::move(listener)),
        acceptor_([this] { accept_all(); }) {}

  ~Server() override {
    shutdown(listener_.descriptor(), SHUT_RDWR);
    acceptor_.join();
    const std::lock_guard lock(mutex_);
    // An answer that is being made can still be sent.
    for (const int descriptor : open_) shutdown(descriptor, SHUT_RD);
  }

  const Address& address() const override { return settings_.address; }

 private:
  void accept_all() {
    for (pollfd wanted{listener_.descriptor(), POLLIN, 0}; (wanted.revents & POLLHUP) == 0;
         poll(&wanted, 1, -1)) {
      const int descriptor = accept4(wanted.fd, nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC);
      if (descriptor < 0 && errno == EMFILE)
        std::this_thread::sleep_for(std::chrono::milliseconds(100));
      if (descriptor < 0) continue;
      const auto stream = std::make_shared<Stream>(File(descriptor, "a socket"));
      const std::lock_guard lock(mutex_);
      if (open_.size() >= kMostConnections) continue;
      open_.insert(descriptor);
      workers_.run([this, stream] {
        converse(*stream);
        const std::lock_guard leaving(mutex_);
        open_.erase(stream->descriptor());
      });
    }
  }

  void converse(Stream& stream) const {
    stream.allow(kHeaderTime);
    if (settings_.tls && !stream.accept_tls(*settings_.tls)) return;
    boost::beast::flat_buffer buffer;
    while (Turn(stream, buffer, settings_.most_body_bytes).take(handler_)) {
    }
    // Closing with a body unread would reset the connection before the client has seen the refusal.
    shutdown(stream.descriptor(), SHUT_WR);
    stream.allow(kLingerTime);
    const auto end = std::chrono::steady_clock::now() + kLingerTime;
    for (Result<size_t> got = 1; got && *got > 0 && std::chrono::steady_clock::now() < end;)
      got = stream.read(static_cast<char*>(buffer.prepare(kReadBytes).data()), kReadBytes);
  }

  const HttpSettings settings_;
  const Handler handler_;
  const File listener_;
  std::mutex mutex_;
  std::set<int> open_;
  Workers workers_;
  std::thread acceptor_;
};

}  // namespace

Result<std::unique_ptr<HttpServer>> HttpServer::start(HttpSettings settings, Handler handler) {
  File listener = TRY(listen(settings.address));
  return std::make_unique<Server>(std::move(settings), std::move(handler), std::move(listener));
}

}  // namespace penstock::net
