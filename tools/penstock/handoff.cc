#include <unistd.h>

#include <filesystem>

#include "base/file.h"
#include "penstock/online.h"

namespace penstock::cli {

Result<Online> go_online() {
  std::error_code ignored;
  const std::string program =
      std::filesystem::read_symlink("/proc/self/exe", ignored).replace_filename("penstock-online");
  std::string line = TRY(read_file("/proc/self/cmdline", 16 << 20));
  std::vector<char*> words;
  for (size_t at = 0; at < line.size(); at = line.find('\0', at) + 1) words.push_back(&line[at]);
  words.push_back(nullptr);
  execv(program.c_str(), words.data());
  return Error::system("start", program);
}

}  // namespace penstock::cli
