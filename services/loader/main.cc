#include "loader/loader.h"
#include "server/program.h"

int main(int argc, char** argv) {
  using namespace penstock;
  return server::run_program("loader", server::make_plain<loader::Loader>, argc, argv);
}
