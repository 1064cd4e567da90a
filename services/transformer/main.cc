#include "server/program.h"
#include "transformer/transformer.h"

int main(int argc, char** argv) {
  using namespace penstock;
  return server::run_program("transformer", server::make_plain<transformer::Transformer>, argc,
                             argv);
}
