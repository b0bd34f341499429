file(GLOB cli_sources CONFIGURE_DEPENDS *.c)
list(REMOVE_ITEM cli_sources "${CMAKE_CURRENT_SOURCE_DIR}/main.c")
add_library(tacho_cli STATIC ${cli_sources})
target_compile_definitions(tacho_cli PUBLIC TACHO_VERSION="${PROJECT_VERSION}")
target_link_libraries(tacho_cli PUBLIC tacho_collect tacho_compat tacho_formats tacho_page tacho_present tacho_store)
add_subdirectory(manual)

add_executable(tacho main.c)
target_link_libraries(tacho PRIVATE tacho_cli)
set_target_properties(tacho PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}")
install(TARGETS tacho RUNTIME DESTINATION bin)

# Whoever puts this folder first on PATH gets tacho under the other tools' names.
file(MAKE_DIRECTORY "${CMAKE_BINARY_DIR}/drop-ins" "${CMAKE_CURRENT_BINARY_DIR}/links")
foreach(name gprof valgrind callgrind_annotate callgrind_control)
  file(CREATE_LINK ../tacho "${CMAKE_BINARY_DIR}/drop-ins/${name}" SYMBOLIC)
  file(CREATE_LINK ../../../bin/tacho "${CMAKE_CURRENT_BINARY_DIR}/links/${name}" SYMBOLIC)
endforeach()
install(DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/links/" DESTINATION libexec/tacho/drop-ins)

find_package(MPI QUIET COMPONENTS C)
if(MPI_C_FOUND)
  add_executable(tacho-merge-mpi mpi/main.c files.c input.c messages.c output.c)
  target_link_libraries(tacho-merge-mpi PRIVATE tacho_formats tacho_store MPI::MPI_C)
  set_target_properties(tacho-merge-mpi PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}"
                                                   INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS tacho-merge-mpi RUNTIME DESTINATION bin)
endif()
