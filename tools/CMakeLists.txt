add_library(penstock_engine STATIC penstock/engine.cc)
target_include_directories(penstock_engine PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(penstock_engine PUBLIC penstock::scheduler penstock::extractor
                      penstock::transformer penstock::loader penstock::notifier)

file(GLOB commands CONFIGURE_DEPENDS penstock/*.cc)
list(FILTER commands EXCLUDE REGEX "engine\\.cc$")
add_executable(penstock ${commands})
target_link_libraries(penstock PRIVATE penstock_engine CLI11::CLI11)
target_compile_definitions(penstock PRIVATE PENSTOCK_VERSION="${PROJECT_VERSION}")
# The commands only wire things up, and CLI11 is slow to optimise.
target_compile_options(penstock PRIVATE -O1)

add_executable(penstock-script-bench bench/script_bench.cc)
target_link_libraries(penstock-script-bench PRIVATE penstock::script)
