pkg_check_modules(UNWIND_LIBRARIES REQUIRED IMPORTED_TARGET libdw libelf)
find_path(ZYDIS_INCLUDE_DIR Zydis/Zydis.h REQUIRED)
find_library(ZYDIS_LIBRARY libZydis.so REQUIRED)

add_library(tacho_unwind STATIC
  cfi.c expression.c idioms_x86_64.c memory.c rule_table.c simulate_x86_64.c step.c unwinder.c)
target_include_directories(tacho_unwind SYSTEM PRIVATE ${ZYDIS_INCLUDE_DIR})
target_link_libraries(tacho_unwind PUBLIC tacho_resolve PRIVATE PkgConfig::UNWIND_LIBRARIES ${ZYDIS_LIBRARY})
