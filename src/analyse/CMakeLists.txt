add_library(tacho_analyse STATIC condense.c flat.c labels.c sites.c stacks.c wait_sites.c)
target_link_libraries(tacho_analyse PUBLIC tacho_profile)
