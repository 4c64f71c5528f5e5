# The installed tree. Its parts find each other by relative paths, so it can be moved.

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# Lets `target`, installed in `folder`, find libbowstring in `library_folder`.
function(bowstring_set_run_path target folder library_folder)
  cmake_path(ABSOLUTE_PATH folder BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX})
  cmake_path(ABSOLUTE_PATH library_folder BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX})
  cmake_path(RELATIVE_PATH library_folder BASE_DIRECTORY ${folder})
  set(origin $<IF:$<PLATFORM_ID:Darwin>,@loader_path,$ORIGIN>)
  set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH ${origin}/${library_folder})
  if(NOT DEFINED CMAKE_INSTALL_RPATH_USE_LINK_PATH)
    # Arrow and the other dependencies are also looked for where the build found them.
    set_property(TARGET ${target} PROPERTY INSTALL_RPATH_USE_LINK_PATH ON)
  endif()
endfunction()

# A wheel holds only what python/Install.cmake installs.
if(SKBUILD)
  return()
endif()

function(bowstring_install target folder)
  bowstring_set_run_path(${target} ${folder} ${CMAKE_INSTALL_LIBDIR})
  install(TARGETS ${target} ${ARGN})
endfunction()

# Later releases keep source compatibility, but public structs may grow with a minor version.
set_target_properties(bowstring PROPERTIES VERSION ${PROJECT_VERSION}
                      SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
bowstring_install(bowstring ${CMAKE_INSTALL_LIBDIR} EXPORT BowstringTargets
                  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/bowstring TYPE INCLUDE)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/bowstring)

set(generated ${PROJECT_BINARY_DIR}/generated)
if(BOWSTRING_BUILD_SHELL)
  bowstring_install(bowstring_shell ${CMAKE_INSTALL_BINDIR})
endif()
if(BOWSTRING_BUILD_ADBC)
  bowstring_install(bowstring_adbc ${CMAKE_INSTALL_LIBDIR} EXPORT BowstringTargets)
  configure_file(adbc/bowstring.toml.in ${generated}/bowstring.toml @ONLY)
  install(FILES ${generated}/bowstring.toml DESTINATION ${CMAKE_INSTALL_SYSCONFDIR}/adbc/drivers)
endif()

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Bowstring)
configure_file(cmake/BowstringConfig.cmake.in ${generated}/BowstringConfig.cmake @ONLY)
write_basic_package_version_file(${generated}/BowstringConfigVersion.cmake
                                 COMPATIBILITY AnyNewerVersion)
install(EXPORT BowstringTargets NAMESPACE Bowstring:: DESTINATION ${package_folder})
install(FILES ${generated}/BowstringConfig.cmake ${generated}/BowstringConfigVersion.cmake
        DESTINATION ${package_folder})

cmake_path(RELATIVE_PATH CMAKE_INSTALL_PREFIX BASE_DIRECTORY ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
           OUTPUT_VARIABLE pc_to_prefix)
foreach(kind INCLUDEDIR LIBDIR)
  cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_${kind} BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX}
             OUTPUT_VARIABLE pc_${kind})
endforeach()
math(EXPR next_arrow "${Arrow_VERSION_MAJOR} + 1")
configure_file(cmake/bowstring.pc.in ${generated}/bowstring.pc @ONLY)
install(FILES ${generated}/bowstring.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_NAME bowstring)
  set(CPACK_SYSTEM_NAME ${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
  set(CPACK_STRIP_FILES ON)
  include(CPack)
endif()
