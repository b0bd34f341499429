add_library(tacho_formats STATIC callgrind_write.c formats.c)
target_compile_definitions(tacho_formats PRIVATE TACHO_VERSION="${PROJECT_VERSION}")
target_link_libraries(tacho_formats PUBLIC tacho_analyse)
