find_path(ZYDIS_INCLUDE_DIR Zydis/Zydis.h REQUIRED)
# The engine maps this library into the profiled process, so it must be the shared one.
find_library(ZYDIS_LIBRARY libZydis.so REQUIRED)

add_library(tacho_collect STATIC
  child.c destination.c machine.c
  exact/catalog.c exact/count.c exact/counts.c exact/engine_files.c exact/harvest.c exact/image.c exact/memory_file.c
  exact/notices.c exact/places.c exact/scribe.c exact/server.c exact/tally.c exact/wire.c)
target_include_directories(tacho_collect SYSTEM PRIVATE ${ZYDIS_INCLUDE_DIR})
target_compile_definitions(tacho_collect PRIVATE TACHO_VERSION="${PROJECT_VERSION}")
set_target_properties(tacho_collect PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_link_libraries(tacho_collect PUBLIC tacho_resolve tacho_store PRIVATE ${ZYDIS_LIBRARY} Threads::Threads ${CMAKE_DL_LIBS})
