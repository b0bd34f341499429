add_library(tacho_analyse STATIC filter.c filter_graph.c filter_objects.c filter_rows.c filter_tasks.c filter_time.c flow.c
                                 inlines.c lines.c patterns.c recursion.c
                                 condense.c flat.c groups.c labels.c sampling.c sites.c stacks.c tree.c tree_estimate.c
                                 wait_sites.c waits.c)
target_link_libraries(tacho_analyse PUBLIC tacho_profile m)
target_sources(tacho_analyse PRIVATE all_stacks.c derived.c diff.c openmp.c pairing.c ranks.c unlike.c)
target_sources(tacho_analyse PRIVATE exceptions.c job.c mpi_calls.c warnings.c)
