add_library(tacho_base STATIC array.c error.c intern.c map.c memory.c spelling.c text.c)
