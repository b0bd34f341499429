pkg_check_modules(RESOLVE_LIBRARIES REQUIRED IMPORTED_TARGET libdw libelf libdeflate libzstd)
# Its header alone: the library is loaded at run time, and only where there are servers.
find_path(DEBUGINFOD_INCLUDE_DIR elfutils/debuginfod.h REQUIRED)
# Debian gives libiberty's headers a folder, and Fedora does not.
find_path(IBERTY_INCLUDE_DIR demangle.h PATH_SUFFIXES libiberty REQUIRED)
find_library(IBERTY_LIBRARY iberty REQUIRED)

add_library(tacho_resolve STATIC
  binary.c clang_openmp.c cold.c damage.c debug_info.c debug_search.c debug_sections.c demangle.c download.c
  elf_file.c frames.c function_map.c imports.c interval_map.c kernel_symbols.c layout.c locator.c names.c
  perf_map.c symbols.c unit.c)
target_include_directories(tacho_resolve SYSTEM PRIVATE ${DEBUGINFOD_INCLUDE_DIR} ${IBERTY_INCLUDE_DIR})
# Otherwise libiberty.h declares a basename that clashes with the C library's.
target_compile_definitions(tacho_resolve PRIVATE HAVE_DECL_BASENAME=1)
target_link_libraries(tacho_resolve PUBLIC tacho_profile PRIVATE PkgConfig::RESOLVE_LIBRARIES ${IBERTY_LIBRARY} Threads::Threads
                      ${CMAKE_DL_LIBS})
