# The engine lives in the profiled process. It has no C library and uses no vector registers, so that entering it
# disturbs nothing of the program's. It links Zydis itself, at run time, and needs only the headers here.
find_path(ZYDIS_INCLUDE_DIR Zydis/Zydis.h REQUIRED)

file(GLOB_RECURSE engine_sources CONFIGURE_DEPENDS *.c *.S)
add_executable(tacho-engine ${engine_sources})
target_include_directories(tacho-engine SYSTEM PRIVATE ${ZYDIS_INCLUDE_DIR})
target_compile_options(tacho-engine PRIVATE
  -fPIE -fvisibility=hidden -mgeneral-regs-only -fno-stack-protector -fcf-protection=none -U_FORTIFY_SOURCE
  -fno-strict-aliasing "-fmacro-prefix-map=${PROJECT_SOURCE_DIR}/src/=")
# Otherwise the compiler turns the loops of memcpy into calls of memcpy.
set_source_files_properties(runtime/string.c PROPERTIES COMPILE_OPTIONS -ffreestanding)
target_link_options(tacho-engine PRIVATE -static-pie -nostdlib)
set_target_properties(tacho-engine PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
install(TARGETS tacho-engine RUNTIME DESTINATION libexec/tacho)
