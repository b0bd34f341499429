add_executable(unwind_stepper stepper.c)
target_link_libraries(unwind_stepper PRIVATE tacho_collect)

pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
add_executable(unwind_snapshots test_snapshots.c)
target_link_libraries(unwind_snapshots PRIVATE tacho_collect PkgConfig::CMOCKA)
add_test(NAME unwind_snapshots COMMAND unwind_snapshots)

find_program(TACHO_PYTHON python3 HINTS /usr/bin)
add_test(NAME unwind_stepping
         COMMAND ${TACHO_PYTHON} -B -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/test_stepping.py)
set_tests_properties(unwind_stepping PROPERTIES ENVIRONMENT UNWIND_STEPPER=$<TARGET_FILE:unwind_stepper>)
