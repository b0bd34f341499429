add_library(tacho_analyse STATIC flat.c labels.c sites.c stacks.c)
target_link_libraries(tacho_analyse PUBLIC tacho_profile)
