set(PENSTOCK_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")
option(PENSTOCK_FUZZ "Build the libFuzzer targets (needs clang)" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()
find_program(MOLD mold)
if(MOLD)
  add_link_options(-fuse-ld=mold)
endif()
add_link_options(LINKER:--as-needed)

# Java rounds after every floating-point operation, so none may be fused.
add_compile_options(-Wall -Wextra -Werror -Wno-missing-field-initializers -ffp-contract=off)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # g++ 12 raises both falsely inside std::string and std::optional.
  add_compile_options(-Wno-restrict -Wno-maybe-uninitialized)
  # It reloads pairs of words just stored one by one as a vector, which stalls the processor.
  add_compile_options(-fno-tree-slp-vectorize)
else()
  # clang raises it inside libstdc++ 12's stable_sort.
  add_compile_options(-Wno-deprecated-declarations)
endif()

if(PENSTOCK_SANITIZE)
  add_compile_options(-O1 -g1 -fsanitize=${PENSTOCK_SANITIZE} -fno-sanitize-recover=all)
  add_compile_definitions(PENSTOCK_SANITIZED)
  add_link_options(-fsanitize=${PENSTOCK_SANITIZE})
endif()
if(PENSTOCK_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()
