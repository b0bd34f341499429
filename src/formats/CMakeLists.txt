add_library(tacho_formats STATIC callgrind_write.c formats.c)
target_compile_definitions(tacho_formats PRIVATE TACHO_VERSION="${PROJECT_VERSION}")
target_link_libraries(tacho_formats PUBLIC tacho_analyse)

add_custom_command(
  OUTPUT pprof.pb-c.c pprof.pb-c.h
  COMMAND "${PROTOC_C}" "--proto_path=${CMAKE_CURRENT_SOURCE_DIR}" --c_out=. pprof.proto
  DEPENDS pprof.proto
  VERBATIM)
target_sources(tacho_formats PRIVATE pprof.pb-c.c)
target_include_directories(tacho_formats SYSTEM PUBLIC "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(tacho_formats PUBLIC tacho_store)

target_sources(tacho_formats PRIVATE
  read.c import/callgrind.c import/callgrind_header.c import/callgrind_names.c import/components.c import/cycles.c
  import/folded.c import/graph_rows.c import/import.c import/perf_line.c import/perf_script.c import/pprof.c
  import/source.c)
target_sources(tacho_formats PRIVATE gmon/fit_x86_64.c gmon/gmon.c gmon/to_profile.c)
target_link_libraries(tacho_formats PUBLIC tacho_resolve m)

target_sources(tacho_formats PRIVATE dot_write.c firefox_write.c folded_write.c pprof_write.c write.c)
target_link_libraries(tacho_formats PUBLIC tacho_present)
