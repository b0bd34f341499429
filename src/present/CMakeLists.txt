pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)

add_library(tacho_present STATIC beside.c csv.c lines_view.c shorten.c
                                 doubts.c flat_view.c graph_view.c header.c json.c numbers.c objects_view.c ranks_view.c report.c
                                 simulation.c summary.c table.c terminal.c threads_view.c tree_view.c usage_view.c)
target_link_libraries(tacho_present PUBLIC tacho_analyse PkgConfig::JANSSON)
target_sources(tacho_present PRIVATE annotate_code.c annotate_source.c annotate_table.c)
target_link_libraries(tacho_present PUBLIC tacho_annotate)
target_sources(tacho_present PRIVATE diff_data.c diff_view.c fpe_view.c openmp_view.c)
