add_library(tacho_profile STATIC builder.c index.c merge.c profile.c schema.c validate.c)
target_link_libraries(tacho_profile PUBLIC tacho_base)
