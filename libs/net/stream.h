#pragma once

#include <chrono>

#include "base/file.h"
#include "net/address.h"

struct ssl_ctx_st;
struct ssl_st;

namespace penstock::net {

// Paths of PEM files; any may be empty.
struct TlsFiles {
  std::string certificate;
  std::string key;
  std::string authority;  // Who vouches for the other side.
};

class Tls {
 public:
  // With no authority, it trusts those of the system.
  static Result<Tls> for_client(const TlsFiles& files);
  // With an authority, a client may show a certificate; see Stream::peer_is_certified().
  static Result<Tls> for_server(const TlsFiles& files);

 private:
  friend class Stream;
  static Result<Tls> load(const TlsFiles& files);

  std::shared_ptr<ssl_ctx_st> context_;
};

// A TCP connection, perhaps under TLS. Nothing waits past its deadline. Faults are kTransient.
class Stream {
 public:
  static Result<Stream> connect(const Address& address, const std::optional<Tls>& tls,
                                std::chrono::milliseconds patience);
  explicit Stream(File socket);

  Result<void> accept_tls(const Tls& tls);
  void allow(std::chrono::milliseconds time) {
    deadline_ = std::chrono::steady_clock::now() + time;
  }

  // 0 at the end.
  Result<size_t> read(char* into, size_t size);
  Result<void> write(std::string_view bytes);
  bool has_hung_up() const;
  bool peer_is_certified() const;
  int descriptor() const { return socket_.descriptor(); }

 private:
  struct FreeSession {
    void operator()(ssl_st* session) const;
  };

  void start_tls(const Tls& tls);
  Result<void> wait_for(int16_t event) const;
  Result<size_t> repeat_plain(int16_t event, const auto& attempt);
  Result<size_t> repeat_tls(const auto& attempt);

  File socket_;
  std::unique_ptr<ssl_st, FreeSession> session_;
  std::chrono::steady_clock::time_point deadline_;
};

// Sets the address's port if that was 0.
Result<File> listen(Address& address);

}  // namespace penstock::net
