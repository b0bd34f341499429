add_library(tacho_profile STATIC builder.c index.c profile.c schema.c)
target_link_libraries(tacho_profile PUBLIC tacho_base)
