pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

add_library(unit_support STATIC example.c random.c recorded.c render.c support.c)
target_compile_definitions(unit_support PUBLIC GOLDEN_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/golden")
target_link_libraries(unit_support PUBLIC tacho_formats tacho_present tacho_store PkgConfig::CMOCKA util)

add_custom_target(unit_tests)
foreach(subject analyse base callgrind filter geometry present shorten profile recorded spill store tree)
  add_executable(unit_${subject} test_${subject}.c)
  target_link_libraries(unit_${subject} PRIVATE unit_support)
  add_dependencies(unit_tests unit_${subject})
  add_test(NAME unit.${subject} COMMAND unit_${subject})
endforeach()
target_link_libraries(unit_geometry PRIVATE tacho_collect)

# The engine's translation of single instructions, which needs no process to run in.
set(translate ${PROJECT_SOURCE_DIR}/src/engine/translate)
add_executable(unit_translate test_translate.c)
foreach(part accesses address copy decode describe unknown)
  target_sources(unit_translate PRIVATE ${translate}/${part}_x86_64.c)
endforeach()
target_link_libraries(unit_translate PRIVATE PkgConfig::CMOCKA -Wl,--no-as-needed ${ZYDIS_LIBRARY})
add_dependencies(unit_tests unit_translate)
add_test(NAME unit.translate COMMAND unit_translate)
