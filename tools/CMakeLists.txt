file(GLOB commands CONFIGURE_DEPENDS penstock/*.cc)
list(FILTER commands EXCLUDE REGEX "/(handoff|online)\\.cc$")
add_library(penstock_commands OBJECT ${commands})
target_include_directories(penstock_commands PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(penstock_commands PUBLIC penstock::scheduler penstock::extractor
                      penstock::transformer penstock::loader penstock::notifier penstock::options)
# The commands only wire things up, and CLI11 is slow to optimise.
target_compile_options(penstock_commands PUBLIC -O1)

# online.h says why there are two.
add_executable(penstock penstock/handoff.cc)
add_executable(penstock-online penstock/online.cc)
target_link_libraries(penstock PRIVATE penstock_commands)
target_link_libraries(penstock-online PRIVATE penstock_commands penstock::server)
add_dependencies(penstock penstock-online)
add_custom_target(programs DEPENDS penstock penstock-scheduler penstock-extractor
                  penstock-transformer penstock-loader penstock-notifier)

add_executable(penstock-script-bench bench/script_bench.cc)
target_link_libraries(penstock-script-bench PRIVATE penstock::script)
