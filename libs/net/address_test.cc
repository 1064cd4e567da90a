#include "net/address.h"

#include "base/testing.h"

namespace penstock::net {
namespace {

using testing::must;

TEST(Address, KeepsItsSpelling) {
  for (const char* text : {"127.0.0.1:0", "[::1]:80", "localhost:65535"})
    EXPECT_EQ(must(Address::parse(text)).text(), text);
  EXPECT_EQ(must(Address::parse("[::1]", 6379)).text(), "[::1]:6379");
}

TEST(Address, NeedsAHostAndAPort) {
  for (const char* text : {"", "localhost", ":80", "a:65536", "a:-1", "a:http"})
    EXPECT_FALSE(Address::parse(text)) << text;
}

// These are only parsed; nothing is contacted.
TEST(Address, LinkLocalIsKnownInEverySpelling) {
  for (const char* host : {"169.254.1.2", "fe80::1", "::ffff:169.254.1.2", "0xa9fe0102"})
    EXPECT_TRUE(is_link_local(host)) << host;
  for (const char* host : {"127.0.0.1", "::1", "169.253.1.2"})
    EXPECT_FALSE(is_link_local(host)) << host;
}

}  // namespace
}  // namespace penstock::net
