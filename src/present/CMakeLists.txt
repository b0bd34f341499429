pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)

add_library(tacho_present STATIC flat_text.c graph_text.c header.c json.c numbers.c report.c summary.c table.c terminal.c)
target_link_libraries(tacho_present PUBLIC tacho_analyse PkgConfig::JANSSON)
