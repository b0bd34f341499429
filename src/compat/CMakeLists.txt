file(GLOB compat_sources CONFIGURE_DEPENDS */*.c)
add_library(tacho_compat STATIC ${compat_sources})
target_link_libraries(tacho_compat PUBLIC tacho_annotate tacho_collect tacho_formats tacho_present)
target_compile_definitions(tacho_compat PRIVATE TACHO_VERSION="${PROJECT_VERSION}")
