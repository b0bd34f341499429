add_executable(resolve_driver driver.c)
target_link_libraries(resolve_driver PRIVATE tacho_resolve)

# The system's Python is the one that sees the system's pytest.
find_program(TACHO_PYTHON python3 HINTS /usr/bin)
foreach(topic function_map names debug_info damage)
  add_test(NAME resolve_${topic}
           COMMAND ${TACHO_PYTHON} -B -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/test_${topic}.py)
  set_tests_properties(resolve_${topic} PROPERTIES ENVIRONMENT RESOLVE_DRIVER=$<TARGET_FILE:resolve_driver>)
endforeach()
