pkg_check_modules(NETTLE REQUIRED IMPORTED_TARGET nettle)
pkg_check_modules(DEFLATE REQUIRED IMPORTED_TARGET libdeflate)

# A build that could not make the viewer leaves no stamp, so the next one tries again.
set(viewer "${CMAKE_SOURCE_DIR}/viewer")
set(bundle "${CMAKE_CURRENT_BINARY_DIR}/bundle")
set(bundle_files "${bundle}/viewer.js" "${bundle}/viewer.css" "${bundle}/problem.txt")
file(GLOB_RECURSE viewer_sources CONFIGURE_DEPENDS "${viewer}/src/*")
add_custom_command(
  OUTPUT "${bundle}/stamp"
  BYPRODUCTS ${bundle_files}
  COMMAND "${CMAKE_SOURCE_DIR}/scripts/bundle-viewer" "${viewer}" "${bundle}"
  DEPENDS ${viewer_sources} "${viewer}/bundle.js" "${viewer}/package.json" "${viewer}/package-lock.json"
          "${viewer}/tsconfig.json" "${CMAKE_SOURCE_DIR}/scripts/bundle-viewer"
  COMMENT "Bundling the viewer"
  VERBATIM)
add_custom_target(viewer_bundle DEPENDS "${bundle}/stamp")
set_source_files_properties(bundle.S PROPERTIES OBJECT_DEPENDS "${bundle_files}" COMPILE_OPTIONS "-I${bundle}")

file(GLOB page_sources CONFIGURE_DEPENDS *.c)
add_library(tacho_page STATIC ${page_sources} bundle.S)
add_dependencies(tacho_page viewer_bundle)
target_link_libraries(tacho_page PUBLIC tacho_annotate tacho_present PRIVATE PkgConfig::NETTLE PkgConfig::DEFLATE)
