cmake_minimum_required(VERSION 3.19)
project(tacho VERSION 0.1.0 LANGUAGES C ASM)

option(TACHO_WERROR "Treat compiler warnings as errors" OFF)
option(TACHO_SANITIZE "Build everything outside the engine with ASan and UBSan" OFF)
option(TACHO_FUZZ "Build the libFuzzer targets, with clang; use with TACHO_SANITIZE" OFF)
option(TACHO_TESTS "Build the unit tests" ON)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()
# No NDEBUG: assertions stay on in every build.
set(CMAKE_C_FLAGS_RELWITHDEBINFO "-O2 -g")
set(CMAKE_C_FLAGS_RELEASE "-O2")
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# A user without root keeps libraries outside the system's folders, and the installed programs must find them there.
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wshadow -Wformat=2 -Wundef
                    $<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes> $<$<COMPILE_LANGUAGE:C>:-Wmissing-prototypes>)
if(TACHO_WERROR)
  add_compile_options(-Werror)
endif()
include_directories(src)

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)

# The engine has no C library, so it comes before the sanitizer flags.
if(EXISTS "${CMAKE_SOURCE_DIR}/src/engine/CMakeLists.txt")
  add_subdirectory(src/engine)
endif()

if(TACHO_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
endif()

if(TACHO_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

if(TACHO_TESTS)
  enable_testing()
endif()
foreach(part src/base src/profile src/store src/resolve src/unwind src/analyse src/annotate src/present src/formats src/page src/collect src/compat src/cli tests)
  if(EXISTS "${CMAKE_SOURCE_DIR}/${part}/CMakeLists.txt")
    add_subdirectory(${part})
  endif()
endforeach()
install(FILES include/tacho.h include/tacho.f90 include/tacho_fortran.c DESTINATION include)
add_subdirectory(packaging)
