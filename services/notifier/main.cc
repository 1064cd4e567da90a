#include "notifier/notifier.h"
#include "server/program.h"

int main(int argc, char** argv) {
  using namespace penstock;
  return server::run_program("notifier", server::make_plain<notifier::Notifier>, argc, argv);
}
