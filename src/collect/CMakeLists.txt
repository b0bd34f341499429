find_path(ZYDIS_INCLUDE_DIR Zydis/Zydis.h REQUIRED)
# The engine maps this library into the profiled process, so it must be the shared one.
find_library(ZYDIS_LIBRARY libZydis.so REQUIRED)

file(GLOB_RECURSE collect_sources CONFIGURE_DEPENDS *.c)
add_library(tacho_collect STATIC ${collect_sources})
target_include_directories(tacho_collect SYSTEM PRIVATE ${ZYDIS_INCLUDE_DIR})
target_compile_definitions(tacho_collect PRIVATE TACHO_VERSION="${PROJECT_VERSION}")
set_target_properties(tacho_collect PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_link_libraries(tacho_collect PUBLIC tacho_resolve tacho_unwind tacho_store PRIVATE ${ZYDIS_LIBRARY} Threads::Threads ${CMAKE_DL_LIBS})
