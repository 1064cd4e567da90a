#include "extractor/extractor.h"
#include "server/program.h"

int main(int argc, char** argv) {
  using namespace penstock;
  return server::run_program("extractor", server::make_plain<extractor::Extractor>, argc, argv);
}
