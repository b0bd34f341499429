# CPack runs this on the installed tree before it packs it, to follow each kind of system's conventions.
set(share "${CPACK_TEMPORARY_DIRECTORY}/usr/share")
set(doc "${share}/doc/tacho")
file(GLOB to_compress "${share}/man/man1/*.1")

if(CPACK_GENERATOR STREQUAL DEB)
  file(RENAME "${share}/zsh/site-functions" "${share}/zsh/vendor-completions")
  file(READ "${doc}/licences/LICENSE" licence)
  file(WRITE "${doc}/copyright" "${licence}\nlicences/NOTICES.txt has the libraries. The LGPL, which covers a part of "
                                "libiberty,\nis in /usr/share/common-licenses/LGPL-2.1.\n")
  string(TIMESTAMP date "%a, %d %b %Y %H:%M:%S +0000" UTC)
  file(WRITE "${doc}/changelog" "tacho (${CPACK_PACKAGE_VERSION}) unstable; urgency=medium\n\n"
                                "  * Built from the source of this version.\n\n -- ${CPACK_PACKAGE_CONTACT}  ${date}\n")
  file(WRITE "${share}/lintian/overrides/tacho" "# The engine is a static executable with no C library.\n"
             "tacho: shared-library-lacks-prerequisites [usr/libexec/tacho/tacho-engine]\n")
  list(APPEND to_compress "${doc}/changelog")
endif()

execute_process(COMMAND gzip -9n ${to_compress} COMMAND_ERROR_IS_FATAL ANY)
