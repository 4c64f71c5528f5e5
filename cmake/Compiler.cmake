# Language level, warnings and output folders, alike for every target.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

# Programs are position-independent too, so that one precompiled header fits every target.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -fPIC -fno-semantic-interposition)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  # Popcount and SSE4.2. Anything newer is chosen at run time.
  add_compile_options(-march=x86-64-v2)
endif()
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  add_link_options(LINKER:--as-needed)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  # Without this, ccache cannot reuse objects that were built on the precompiled header.
  add_compile_options("SHELL:-Xclang -fno-pch-timestamp")
endif()

# For code that runs once for a statement. Optimizing for size compiles in about 70% of the time,
# and such code has no loop that is worth vectorizing.
function(bowstring_optimize_for_size target)
  target_compile_options(${target} PRIVATE
                         $<$<CONFIG:Release>:-Os -fno-tree-vectorize -fno-tree-slp-vectorize>)
endfunction()

# A precompiled header fits only code that is optimized as it was.
function(bowstring_use_precompiled_header target)
  cmake_parse_arguments(PARSE_ARGV 1 code COLD "" "")
  set(header bowstring_precompiled)
  if(code_COLD)
    bowstring_optimize_for_size(${target})
    set(header bowstring_precompiled_cold)
  endif()
  if(NOT CMAKE_DISABLE_PRECOMPILE_HEADERS)
    target_precompile_headers(${target} REUSE_FROM ${header})
  endif()
endfunction()

# Compiles the target's sources as one unit, so that the templates they share are instantiated and
# optimized once. So a name that is private to a file must be unique in its target. BY_FOLDER makes a
# unit of each folder, for a target that would take too long to rebuild whole.
function(bowstring_unity_build target)
  if(DEFINED CMAKE_UNITY_BUILD AND NOT CMAKE_UNITY_BUILD)
    return()
  endif()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    set(group all)
    if("BY_FOLDER" IN_LIST ARGN)
      cmake_path(GET source PARENT_PATH folder)
      cmake_path(GET folder FILENAME group)
    endif()
    set_property(SOURCE ${source} PROPERTY UNITY_GROUP ${group})
  endforeach()
endfunction()

# Hidden visibility leaves the instances of std's and Arrow's templates exported; a map does not.
function(bowstring_export_only target map)
  if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
    target_link_options(${target} PRIVATE LINKER:--version-script=${map})
    set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS ${map})
  endif()
endfunction()
