find_path(ZYDIS_INCLUDE_DIR Zydis/Zydis.h REQUIRED)
find_library(ZYDIS_LIBRARY libZydis.so REQUIRED)

add_library(tacho_annotate STATIC binaries.c disassemble_x86_64.c executions.c jumps.c ledger.c line_executions.c lines.c
                                  listing.c search.c sources.c)
target_include_directories(tacho_annotate SYSTEM PRIVATE ${ZYDIS_INCLUDE_DIR})
target_link_libraries(tacho_annotate PUBLIC tacho_analyse tacho_resolve PRIVATE ${ZYDIS_LIBRARY})
