find_path(ZYDIS_INCLUDE_DIR Zydis/Zydis.h REQUIRED)
# The engine maps this library into the profiled process, so it must be the shared one.
find_library(ZYDIS_LIBRARY libZydis.so REQUIRED)

file(GLOB_RECURSE collect_sources CONFIGURE_DEPENDS *.c)
add_library(tacho_collect STATIC ${collect_sources})
target_include_directories(tacho_collect SYSTEM PRIVATE ${ZYDIS_INCLUDE_DIR})
target_compile_definitions(tacho_collect PRIVATE TACHO_VERSION="${PROJECT_VERSION}")
set_target_properties(tacho_collect PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_link_libraries(tacho_collect PUBLIC tacho_resolve tacho_unwind tacho_store PRIVATE ${ZYDIS_LIBRARY} Threads::Threads ${CMAKE_DL_LIBS})

execute_process(COMMAND ${CMAKE_C_COMPILER} -E -dM -include sys/syscall.h -x c /dev/null OUTPUT_VARIABLE macros)
string(REGEX MATCHALL "#define SYS_[a-z0-9_]+" system_calls "${macros}")
list(TRANSFORM system_calls REPLACE "#define SYS_(.+)" "SYSTEM_CALL(\\1)\n")
string(JOIN "" system_call_list ${system_calls})
file(CONFIGURE OUTPUT system_call_list.h CONTENT "${system_call_list}")
target_include_directories(tacho_collect PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
