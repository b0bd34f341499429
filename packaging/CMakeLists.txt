# The manual and the licences, and the settings of the .deb and the RPM.
install(DIRECTORY ../docs/ DESTINATION share/doc/tacho)
install(DIRECTORY licences DESTINATION share/doc/tacho)
install(FILES ../LICENSE "${CMAKE_BINARY_DIR}/src/page/bundle/viewer-libraries.txt" DESTINATION share/doc/tacho/licences)

set(TACHO_PACKAGER "The tacho authors <nobody@tacho.invalid>" CACHE STRING "Who answers for the packages")

# Not the component "mpi": tacho-merge-mpi works only with the MPI that it was built against.
set(CPACK_INSTALL_CMAKE_PROJECTS "${CMAKE_BINARY_DIR};tacho;Unspecified;/")
set(CPACK_PRE_BUILD_SCRIPTS "${CMAKE_CURRENT_SOURCE_DIR}/conventions.cmake")
set(CPACK_PACKAGE_CONTACT "${TACHO_PACKAGER}")
set(CPACK_PACKAGE_VENDOR "${TACHO_PACKAGER}")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Profiler for native Linux programs")
set(CPACK_PACKAGE_DESCRIPTION
    "tacho samples CPU and waiting time with whole stacks, or counts every\n"
    "instruction, call and cache miss. It needs no rebuild and no root, and shows\n"
    "the result as text, beside the source, or in a browser.")
string(JOIN "" CPACK_PACKAGE_DESCRIPTION ${CPACK_PACKAGE_DESCRIPTION})
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)

# Both kinds work out what they depend on from the executables. libdebuginfod is loaded only when it is wanted.
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libdebuginfod1, less, xdg-utils")
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)

set(CPACK_RPM_FILE_NAME RPM-DEFAULT)
set(CPACK_RPM_PACKAGE_DESCRIPTION "${CPACK_PACKAGE_DESCRIPTION}")
set(CPACK_RPM_PACKAGE_GROUP Development/Tools)
set(CPACK_RPM_PACKAGE_LICENSE "MIT AND ISC AND LGPL-2.1-or-later AND GPL-2.0-or-later WITH GCC-exception-2.0")
set(CPACK_RPM_SPEC_MORE_DEFINE "%define _build_id_links none")
# Other packages own these folders.
set(CPACK_RPM_EXCLUDE_FROM_AUTO_FILELIST_ADDITION
    libexec share/man share/man/man1 share/bash-completion share/bash-completion/completions share/zsh
    share/zsh/site-functions share/fish share/fish/vendor_completions.d)
list(TRANSFORM CPACK_RPM_EXCLUDE_FROM_AUTO_FILELIST_ADDITION PREPEND /usr/)

set(CPACK_GENERATOR RPM)
if(EXISTS /etc/debian_version)
  list(APPEND CPACK_GENERATOR DEB)
endif()
include(CPack)
