#include "penstock/engine.h"

namespace penstock::cli {

Result<std::unique_ptr<Engine>> Engine::open(const std::string& state_folder,
                                             const runtime::Tuning& tuning) {
  return std::make_unique<Engine>(TRY(store::open_sqlite_store(state_folder)), state_folder,
                                  tuning);
}

Result<std::unique_ptr<Engine>> Engine::open_existing(const std::string& state_folder,
                                                      const runtime::Tuning& tuning) {
  if (struct stat status{}; stat(state_folder.c_str(), &status) != 0)
    return Error::invalid("there is no state folder {}, so no runs", state_folder)
        .hint("--state names another");
  return open(state_folder, tuning);
}

Engine::Engine(std::unique_ptr<store::Store> store, const std::string& state_folder,
               const runtime::Tuning& tuning)
    : bus_(bus::make_local_bus()),
      store_(std::move(store)),
      blobs_(blobs::make_folder_blobs(state_folder + "/blobs")),
      context_{*bus_, *store_, *blobs_, jobs_, tuning} {}

}  // namespace penstock::cli
