# penstock_test(NAME SOURCES files... DEPS targets... [ARGUMENTS words...]) builds a GoogleTest
# program for ctest.
function(penstock_test name)
  cmake_parse_arguments(ARG "" "" "SOURCES;DEPS;ARGUMENTS" ${ARGN})
  add_executable(${name} ${ARG_SOURCES})
  target_link_libraries(${name} PRIVATE ${ARG_DEPS} GTest::gmock GTest::gtest_main)
  # Optimising test code costs more build time than it saves run time.
  target_compile_options(${name} PRIVATE -O0)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/tests/bin)
  add_test(NAME ${name} COMMAND ${name} ${ARG_ARGUMENTS}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
endfunction()

# penstock_library(FOLDER deps...) makes penstock::FOLDER from the sources under that folder, and
# FOLDER_test from the *_test.cc files beside them.
function(penstock_library folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cc)
  set(tests ${sources})
  list(FILTER tests INCLUDE REGEX "_test\\.cc$")
  list(FILTER sources EXCLUDE REGEX "(_test|_fuzz|/main)\\.cc$")
  add_library(penstock_${folder} STATIC ${sources})
  add_library(penstock::${folder} ALIAS penstock_${folder})
  target_include_directories(penstock_${folder} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(penstock_${folder} PUBLIC ${ARGN})
  if(tests)
    penstock_test(${folder}_test SOURCES ${tests} DEPS penstock::${folder})
  endif()
endfunction()
