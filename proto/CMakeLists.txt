file(GLOB protos CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} penstock/v1/*.proto)
list(TRANSFORM protos REPLACE "\\.proto$" ".pb.cc" OUTPUT_VARIABLE sources)
list(TRANSFORM protos REPLACE "\\.proto$" ".pb.h" OUTPUT_VARIABLE headers)
list(TRANSFORM protos PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/ OUTPUT_VARIABLE paths)

# The descriptor set keeps the comments, from which the reference is made.
add_custom_command(
  OUTPUT ${sources} ${headers} penstock.desc
  COMMAND protobuf::protoc -I ${CMAKE_CURRENT_SOURCE_DIR} --cpp_out . --include_source_info
          --descriptor_set_out penstock.desc ${protos}
  DEPENDS ${paths}
  COMMENT "Generating code from the protos")

add_library(penstock_proto STATIC ${sources} ${headers})
add_library(penstock::proto ALIAS penstock_proto)
target_include_directories(penstock_proto SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(penstock_proto PUBLIC protobuf::libprotobuf)
target_compile_options(penstock_proto PRIVATE -O1 -w)
