pkg_check_modules(STORE_LIBRARIES REQUIRED IMPORTED_TARGET libprotobuf-c libzstd zlib)
find_program(PROTOC_C protoc-c REQUIRED)

add_custom_command(
  OUTPUT tacho.pb-c.c tacho.pb-c.h
  COMMAND "${PROTOC_C}" "--proto_path=${CMAKE_CURRENT_SOURCE_DIR}" --c_out=. tacho.proto
  DEPENDS tacho.proto
  VERBATIM)

add_library(tacho_store STATIC format.c reader.c decode.c writer.c rewrite.c tacho.pb-c.c)
target_include_directories(tacho_store SYSTEM PUBLIC "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(tacho_store PUBLIC tacho_analyse PkgConfig::STORE_LIBRARIES)
