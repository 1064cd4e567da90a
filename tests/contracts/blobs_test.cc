#include "blobs/blobs.h"

#include "base/testing.h"

namespace penstock::blobs {
namespace {

using testing::must;

class BlobsContract : public ::testing::Test {
 protected:
  std::string read(const std::string& name) const {
    return must(must(blobs_->open(name)).read_rest(1 << 20));
  }

  const testing::TemporaryFolder folder_;
  const std::unique_ptr<Blobs> blobs_ = make_folder_blobs(folder_ / "blobs");
};

TEST_F(BlobsContract, AReaderKeepsWhatItOpened) {
  must(blobs_->put("a/b", "old"));
  File reader = must(blobs_->open("a/b"));
  folder_.write("new", "new");
  File content = must(File::open(folder_ / "new"));
  must(blobs_->put("a/b", content));
  EXPECT_EQ(must(reader.read_rest(100)), "old");
  EXPECT_EQ(read("a/b"), "new");
}

TEST_F(BlobsContract, RemovingTakesThoseBeneathAndNoOthers) {
  must(blobs_->put("a/b", "1"));
  must(blobs_->put("ab", "2"));
  must(blobs_->remove("a"));
  must(blobs_->remove("never"));
  EXPECT_FALSE(blobs_->open("a/b"));
  EXPECT_EQ(read("ab"), "2");
}

}  // namespace
}  // namespace penstock::blobs
