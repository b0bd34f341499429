add_library(tacho_analyse STATIC condense.c flat.c groups.c labels.c sampling.c sites.c stacks.c tree.c tree_estimate.c
                                 wait_sites.c waits.c)
target_link_libraries(tacho_analyse PUBLIC tacho_profile m)
